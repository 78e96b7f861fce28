"""A dump's records, written again in every format that --debates takes."""

import bz2
import csv
import json
import zipfile
from collections import defaultdict
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from rejoinder.config.load import load_settings
from rejoinder.corpus.samples import thread_samples
from rejoinder.corpus.threads import build_thread
from rejoinder.sources.debates import read_debates
from rejoinder.sources.paths import expand
from rejoinder.store.tally import Tally
from rejoinder.text.wordlist import WordList
from support.debates import write_lines


def read_threads(path, subreddit="", columns=None):
    """What the threads stage makes of a path, by thread id, and its tally."""
    tally, groups = Tally(), defaultdict(list)
    for file in expand("--debates", [str(path)]):
        for record in read_debates(file, tally, subreddit, 0.05, columns):
            groups[record["thread_id"]].append(record)
    built = (t for group in groups.values() for t in build_thread(group, tally, {"deltabot"}))
    return {thread["thread_id"]: thread for thread in built}, tally


def samples_of(thread):
    settings = load_settings("default").samples
    return list(thread_samples(thread | {"in_domain": True}, Tally(), settings, WordList([])))


def _posts(records):
    return [record for record in records if "title" in record]


def _listing(kind, records):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": r} for r in records]}}


def write_dump(folder, records):
    write_lines(folder / "RS_2020-01", _posts(records))
    write_lines(folder / "RC_2020-01", [record for record in records if "title" not in record])


def write_listings(folder, records, indent=None):
    def replies(parent):
        below = [
            r | {"replies": replies(f"t1_{r['id']}")}
            for r in records
            if r.get("parent_id") == parent
        ]
        return _listing("t1", below) if below else ""

    for post in _posts(records):
        page = [_listing("t3", [post]), replies(f"t3_{post['id']}")]
        (folder / f"{post['id']}.json").write_text(json.dumps(page, indent=indent))


def write_jsonlist(folder, records):
    def with_replies(comment):
        ids = [r["id"] for r in records if r.get("parent_id") == f"t1_{comment['id']}"]
        return comment | {"replies": {"kind": "Listing", "data": {"children": ids}} if ids else ""}

    threads = [
        p | {"comments": [with_replies(r) for r in records if r.get("link_id") == f"t3_{p['id']}"]}
        for p in _posts(records)
    ]
    text = "".join(json.dumps(thread) + "\n" for thread in threads)
    (folder / "period_data.jsonlist.bz2").write_bytes(bz2.compress(text.encode()))


def write_corpus(folder, records, old=False):
    """The old one has Reddit's prefixes and `op-title`, as the Winning Arguments corpus does."""

    def name(full):
        return full and (full if old else full[3:])

    keys = ("root", "user", "reply-to") if old else ("conversation_id", "speaker", "reply_to")
    utterances = []
    for r in records:
        own = f"t3_{r['id']}" if "title" in r else f"t1_{r['id']}"
        links = (name(r.get("link_id", own)), r["author"], name(r.get("parent_id")))
        meta = {"score": r.get("score"), "distinguished": r.get("distinguished"), "success": 1}
        fields = {"id": name(own), "text": r.get("body", r.get("selftext")), "meta": meta}
        utterances.append(fields | dict(zip(keys, links, strict=True)))
    titles = {
        name(f"t3_{p['id']}"): {"op-title": p["title"]}
        if old
        else {"meta": {"title": p["title"], "subreddit": p.get("subreddit")}, "vectors": []}
        for p in _posts(records)
    }
    if old:
        (folder / "utterances.json").write_text(json.dumps(utterances))
    else:
        write_lines(folder / "utterances.jsonl", utterances)
    (folder / "conversations.json").write_text(json.dumps(titles))
    for other in ("users.json" if old else "speakers.json", "corpus.json", "index.json"):
        (folder / other).write_text('{"op": {}}')
    (folder / "info.parsed.jsonl").write_text('{"id": "a", "value": []}')
    (folder / "pairs-convo-bin.p").write_bytes(b"\x80\x04")


def write_zipped_corpus(folder, records, inner="a-corpus/", old=False):
    write_corpus(folder, records, old)
    files = list(folder.iterdir())
    with zipfile.ZipFile(folder / "a.corpus.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, inner + file.name)
            archive.writestr(f"__MACOSX/{inner}._{file.name}", b"\0")
            file.unlink()


def plain_rows(records):
    return [
        {
            "thread_id": r.get("link_id", f"t3_{r['id']}")[3:],
            "id": r["id"],
            "parent_id": r["parent_id"][3:] if "parent_id" in r else None,
            "author": r["author"],
            "title": r.get("title"),
            "text": r.get("body", r.get("selftext")),
            "score": r.get("score"),
            "moderator": r.get("distinguished") == "moderator",
        }
        for r in records
    ]


def write_table(folder, records, name="forum.csv", delimiter=","):
    rows = plain_rows(records)
    with (folder / name).open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows([map(str.upper, rows[0]), *(row.values() for row in rows)])


WRITERS = {
    "dump": write_dump,
    "listing": write_listings,
    "indented listing": partial(write_listings, indent=2),
    "jsonlist": write_jsonlist,
    "corpus": write_corpus,
    "old corpus": partial(write_corpus, old=True),
    "zipped corpus": write_zipped_corpus,
    "flat zipped old corpus": partial(write_zipped_corpus, inner="", old=True),
    "archive's answer": lambda folder, records: (folder / "search.json").write_text(
        json.dumps({"data": records})
    ),
    "plain lines": lambda folder, records: write_lines(folder / "a.JSONL", plain_rows(records)),
    "csv": write_table,
    "tsv": partial(write_table, name="forum.TSV", delimiter="\t"),
    "csv with no extension": partial(write_table, name="forum", delimiter=";"),
    "parquet": lambda folder, records: pq.write_table(
        pa.Table.from_pylist(plain_rows(records)), folder / "forum.parquet"
    ),
}
