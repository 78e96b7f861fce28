"""The stage `passages`, on real local Spark."""

import json
import shutil

from rejoinder.config.inputs import DEMO
from rejoinder.reply import index
from support.commands import rejoinder, show, stages
from support.debates import write_lines
from support.news import html, record, words


def test_each_article_is_kept_once_across_files_and_partitions(spark, tmp_path):
    story, other = words(1, 300), words(1, 100) + words(2, 200)
    page = html(f"<p>{' '.join(story)}</p>").encode()
    urls = ["https://a.test/story?from=home", "https://a.test/story", "https://b.test/ad"]
    rows = [{"url": f"https://a.test/{n}", "text": " ".join(story[n:])} for n in range(1, 9)]
    rows.append({"url": "https://a.test/other", "text": " ".join(other)})
    (news := tmp_path / "news").mkdir()
    (news / "crawl.warc").write_bytes(b"".join(record(url, page) for url in urls))
    (news / "feed.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (news / "longer.txt").write_text(" ".join([*story, "Printed at home."]))
    root = tmp_path / "root"
    chosen = ["--set", "passages.urls=a.test", "--set", "spark.partitions=2"]
    done = rejoinder("prepare", "passages", "--news", news, "--root", root, *chosen)
    assert done.status == 0, done.err
    kept = {row["url"]: row["text"].split() for row in show("passages", root)}
    assert kept == {"https://a.test/story": story, "https://a.test/other": other}
    dropped = {name: n for name, n in stages(root)["passages"]["dropped"].items() if n}
    assert dropped == {"other_url": 1, "duplicate_article": 1, "near_duplicate_article": 9}


def test_index_keeps_the_same_copies_and_cites_them_alike(spark, tmp_path):
    shared, long = (" ".join(words(seed, 60)) for seed in (3, 4))
    paragraphs = [f"{text.capitalize()}. It was so. It is so." for text in (shared, long)]
    stories = [" ".join(words(seed, 200)) for seed in (5, 6, 7)]
    rows = [
        {"url": "https://b.test/1", "text": stories[0], "title": "Later"},
        {"url": "https://b.test/1", "text": stories[0]},
        {"url": "https://b.test/1", "text": stories[0].upper(), "title": "Capitals"},
        {"url": "a-shelf", "text": stories[1]},
        {"url": "HTTP://z.test/2", "text": stories[1], "author": "Zo\xeb"},
        {"url": "HTTP://z.test/2", "text": stories[1]},
        *({"text": stories[2].split(maxsplit=n)[-1]} for n in range(0, 60, 6)),
        {"url": "https://c.test/both", "text": "\n\n".join(paragraphs)},
        {"text": "A short row."},
    ]
    news = tmp_path / "news"
    for folder, text in (("2022", paragraphs[0]), ("2023", " ".join(words(8, 70)))):
        (news / folder).mkdir(parents=True)
        (news / folder / "notes.txt").write_text(text)
    write_lines(news / "feed.jsonl", rows)
    (news / "broken.pdf").write_bytes(b"%PDF-1.7 and nothing else")

    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    index(news, ours, overrides="passages.min_article_words=50")
    done = rejoinder("prepare", "passages", "--news", news, "--root", theirs)
    assert "Skipped broken.pdf" in done.err
    found = sorted(show("passages", ours), key=lambda row: row["passage_id"])
    assert found == show("passages", theirs)
    assert "2023/notes.txt" in {row["url"] for row in found}
    own, other = (stages(root)["passages"] for root in (ours, theirs))
    assert own["fingerprint"] == other["fingerprint"]
    assert own["dropped"] == other["dropped"]
    assert all(own["dropped"].values())
    assert own["dropped"].keys() == {
        *("duplicate_article", "near_duplicate_article", "duplicate_passage"),
        *("short_article", "file_damaged"),
    }


def test_index_gives_the_demos_tables_and_prepare_goes_on_from_them(demo_root, tmp_path):
    root = tmp_path / "root"
    index(DEMO / "news.jsonl", root, overrides="passages.min_article_words=50")
    for table in ("passages", "phrases"):
        rows = sorted(show(table, root), key=lambda row: row["passage_id"])
        assert rows == show(table, demo_root)
    assert stages(root)["index"]["fingerprint"] == stages(demo_root)["index"]["fingerprint"]

    for stage in ("threads", "domain", "samples"):
        shutil.copytree(demo_root / stage, root / stage)
    inputs = ["--debates", DEMO / "debates", "--abstracts", DEMO / "abstracts.jsonl"]
    done = rejoinder("prepare", "retrieve", *inputs, "--preset", "smoke", "--root", root)
    assert done.status == 0, done.err
    assert show("retrieve", root) == show("retrieve", demo_root)
