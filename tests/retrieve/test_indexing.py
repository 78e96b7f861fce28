"""`rejoinder index`. tests/spark_jobs/test_passages.py compares its tables with Spark's."""

import json
import os
import subprocess
import sys

import pytest

from rejoinder.reply import Replier, UserError, index
from rejoinder.retrieve.indexing import digests, files, segments
from rejoinder.store.root import Outcome, Recipe, Root
from rejoinder.store.tally import Tally
from support.commands import rejoinder, show, stages
from support.news import words

TRAMS = "Free trams drew walkers and cyclists, and very few drivers."
BEES = "Rooftop hives crowd out the wild bees of smaller parks."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine/2023").mkdir(parents=True)
    (tmp_path / "mine/trams.txt").write_text(TRAMS)
    (tmp_path / "mine/2023/bees.txt").write_text(BEES)
    return tmp_path / "mine"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that have been read."""
    names, read = [], files.file_articles

    def noting(path, name, *rest):
        names.append(name)
        return read(path, name, *rest)

    monkeypatch.setattr(files, "file_articles", noting)
    return names


def cited(root):
    return {row["url"]: row["text"] for row in show("passages", root)}


def test_each_files_outcome_is_listed_and_a_short_note_is_kept(folder, root):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and nothing else")
    (folder / "photo.png").write_bytes(b"\x89PNG\r\n")
    (folder / "z-copy.txt").write_text(TRAMS)
    report = json.loads(rejoinder("index", folder, "--root", root, "--json").out)
    assert report["passages"] == 2
    assert {f["path"]: (f["outcome"], f["passages"]) for f in report["files"]} == {
        "2023/bees.txt": ("read", 1),
        "trams.txt": ("read", 1),
        **dict.fromkeys(["broken.pdf", "photo.png", "z-copy.txt"], ("skipped", 0)),
    }
    plain = rejoinder("index", folder, "--root", root).out.splitlines()
    assert [line.partition(":")[0] for line in plain[:3]] == [
        f"Skipped {name}" for name in ("broken.pdf", "photo.png", "z-copy.txt")
    ]
    assert "duplicate_article" in plain[2]
    assert stages(root)["index"]["state"] == "done"


def test_only_what_changed_moved_or_came_is_read_again(folder, root, opened):
    (folder / "z-copy.txt").write_text(TRAMS)
    index(folder, root)
    opened.clear()
    index(folder, root)
    assert opened == []

    (folder / "trams.txt").unlink()
    index(folder, root)
    assert (opened, cited(root)) == ([], {"z-copy.txt": TRAMS, "2023/bees.txt": BEES})

    (folder / "2023/bees.txt").rename(folder / "bees.txt")
    index(folder, root)
    assert (opened, cited(root)) == (["bees.txt"], {"z-copy.txt": TRAMS, "bees.txt": BEES})

    (folder / "bees.txt").write_text("The hives are gone.")
    index(folder, root)
    assert opened == ["bees.txt"] * 2
    assert cited(root) == {"z-copy.txt": TRAMS, "bees.txt": "The hives are gone."}


def test_a_change_that_keeps_the_size_and_the_time_is_seen(folder, root, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 0)
    index(folder, root)
    before = (note := folder / "trams.txt").stat()
    note.write_text(TRAMS.replace("Free", "Fast"))
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    index(folder, root)
    assert cited(root)["trams.txt"].startswith("Fast")


@pytest.mark.parametrize("step", ["write_segments", "cut"])
def test_an_interrupted_run_leaves_nothing_missing_or_twice(folder, root, monkeypatch, step):
    work = getattr(segments, step)

    def interrupted(*arguments, **named):
        work(*arguments, **named)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(segments, "SEGMENT_CHARACTERS", 1)
        patched.setattr(segments, step, interrupted)
        with pytest.raises(KeyboardInterrupt):
            index(folder, root, overrides="spark.cores=1")
    index(folder, root)
    assert cited(root) == {"trams.txt": TRAMS, "2023/bees.txt": BEES}
    assert stages(root)["passages"]["dropped"] == {}


def test_a_pool_gives_what_one_process_gives(folder, tmp_path, monkeypatch):
    for seed in range(3):
        (folder / f"{seed}.txt").write_text(" ".join(words(seed, 80)))
    index(folder, tmp_path / "alone")
    monkeypatch.setattr(files, "BATCH_BYTES", 1)
    index(folder, tmp_path / "pooled", overrides="spark.cores=2")
    assert len(list((tmp_path / "pooled/segments").glob("*.articles"))) == 5
    alone, pooled = (show("phrases", tmp_path / name) for name in ("alone", "pooled"))
    assert sorted(alone, key=str) == sorted(pooled, key=str)


def test_replaced_results_go_unless_something_was_made_from_them(folder, root):
    def work(made):
        (made / "data").mkdir()
        return Outcome(0, Tally(), {})

    index(folder, root)
    first = Root(root).current("index")
    Root(root).build(Recipe("outputs/retrieval", 1, {}, [first]), work)
    for seed in range(4):
        (folder / "new.txt").write_text(" ".join(words(seed, 9)))
        index(folder, root)
    for stage in ("passages", "phrases", "index"):  # the first, the latest and the one before it
        assert len(list(root.glob(f"{stage}/*/"))) == 3
    assert Root(root).find("index", first.fingerprint)
    assert Root(root).source(first, "phrases")


def test_a_root_within_the_folder_is_not_indexed(folder):
    reports = [index(folder, folder / "out") for _ in range(2)]
    assert reports[0] == reports[1]


def test_files_that_give_nothing_are_named_and_the_index_stays(folder, root, tmp_path):
    index(folder, root)
    (tmp_path / "empty.txt").touch()
    with pytest.raises(UserError, match=r"Skipped empty\.txt: it is empty"):
        index(tmp_path / "empty.txt", root)
    assert Replier(root).reply("Free trams", system="retrieval").text == TRAMS


def test_a_first_reply_loads_nothing_slow(folder, root):
    script = f"""
import sys
from rejoinder.cli.main import app
for command in (["index", {str(folder)!r}], ["reply", "Rooftop hives", "--system=retrieval"]):
    app([*command, "--root", {str(root)!r}], standalone_mode=False)
print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "2023/bees.txt" in done.stdout
    slow = {"pyspark", "mlflow", "torch", "numba", "nltk", "pandas", "joblib"}
    assert slow.isdisjoint(done.stdout.split())
