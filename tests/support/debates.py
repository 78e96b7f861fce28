"""Small debates in the shape of a dump."""

import json

from rejoinder.corpus.threads import build_thread
from rejoinder.sources.debates import read_debates
from rejoinder.store.tally import Tally


def words(count, word="point"):
    return " ".join([word] * count)


def post(id="p1", **fields):
    return {"id": id, "title": "A view", "selftext": words(101), "author": "op"} | fields


def comment(id, parent="t3_p1", **fields):
    parent = parent if "_" in parent else f"t1_{parent}"
    made = {"id": id, "link_id": "t3_p1", "parent_id": parent, "author": f"user-{id}", "score": 1}
    return made | {"body": words(21, id)} | fields


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_thread(folder, records, subreddit=""):
    """One thread's records, through a file and the reader. Returns its row and the tally."""
    tally = Tally()
    read = read_debates(write_lines(folder / "dump.jsonl", records), tally, subreddit, 0)
    (thread,) = build_thread(read, tally, {"deltabot", "automoderator"})
    return thread, tally
