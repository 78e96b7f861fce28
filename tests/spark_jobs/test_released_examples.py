"""The commands, given Hua and Wang's released files."""

import json
import shlex

import pytest

from rejoinder.config.inputs import DEMO
from support.commands import rejoinder, show, stages
from support.released import write_release


@pytest.fixture
def release(tmp_path):
    return write_release(tmp_path / "arggen")


def test_a_run_needs_nothing_else(spark, release, tmp_path):
    root = tmp_path / "root"
    chosen = ["--preset=smoke", "--set=spark.partitions=1", "--set=run.systems=retrieval"]
    arguments = ["--debates", release, "--root", root, *chosen]
    done = rejoinder("run", *arguments, "--news", "absent")
    assert done.status == 0, done.err
    assert "--news is not used" in done.err
    generated = rejoinder("generate", "--root", root, "--set=samples.quoted_line=keep")
    assert generated.status == 0
    assert "changed after" not in generated.err
    assert sorted(
        (r["thread_id"], r["split"], r["query_source"]) for r in show("examples", root)
    ) == [
        ("a", "train", "target"),
        ("b", "train", "target"),
        ("c", "validation", "target"),
        *[("d", "test", "post")] * 2,
    ]
    states = stages(root)
    assert states["examples"]["dropped"] == {"no_passages_by_post": 1, "unused_post": 1}
    assert "samples" not in states
    assert "no samples table" in rejoinder("show", "samples", "--root", root).err

    report = json.loads((root / "report.json").read_text())
    scores, (shown,) = report["systems"]["retrieval"], report["examples"]
    assert scores["rouge_l"] > scores["rouge_l_single"]
    assert report["oracle"] is False
    assert shown["title"] == "Cmv: buses should be free."
    assert shown["replies"]["retrieval"]["text"] == "Tallinn dropped its fares. Ridership rose."

    assert "examples: up to date" in rejoinder("prepare", *arguments).err
    for path in release.glob("*test.jsonl"):  # the same contents, in another split
        path.rename(path.with_name(path.name.replace("test", "dev2")))
    assert "give no test split" in rejoinder("prepare", *arguments).err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["prepare", "samples"], "have no stage samples"),
        (["prepare", "index"], "have no stage index"),
        (["submit", "threads", "--master", "yarn"], "have no stage threads"),
        (["run", "--debates", DEMO / "debates"], "cannot be mixed"),
        (["run", "--debates", DEMO / "debates", "--news", DEMO / "news.jsonl"], "cannot be mixed"),
    ],
)
def test_a_mistake_is_named_before_any_work(release, tmp_path, arguments, expected):
    done = rejoinder(*arguments, "--debates", release, "--root", tmp_path / "root")
    assert done.status == 2
    assert expected in done.err
    assert not (tmp_path / "root").exists()


def test_a_submitted_job_is_given_no_news(tmp_path):
    absent = tmp_path / "seen by the cluster alone"
    done = rejoinder("submit", "--dry-run", "--master", "yarn", "--debates", absent)
    assert done.status == 0, done.err
    assert shlex.split(done.out)[-4:-2] == ["--debates", str(absent)]
