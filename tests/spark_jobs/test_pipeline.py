"""The stages on real local Spark, mostly over a copy of the demo run."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.config.inputs import DEMO
from rejoinder.corpus.samples import FILTERS
from rejoinder.reply import Replier
from rejoinder.store.root import Root
from rejoinder.store.schemas import STAGES, TABLES
from rejoinder.text.tokens import SPECIAL_TOKENS
from support.commands import rejoinder, show, stages


def redone(done):
    assert done.status == 0, done.err
    return [stage for stage in STAGES if f"{stage}: up to date" not in done.err]


def test_the_demo_data_meets_every_filter(demo_root):
    dropped = stages(demo_root)["samples"]["dropped"]
    switched_off = {"insulting_target", "unopposed_target"}
    assert {name for name in FILTERS if not dropped[name]} <= {"notice_history", *switched_off}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_has_its_declared_columns_and_counted_rows(demo_root, table):
    result = Root(demo_root).current(table)
    stored = [pq.ParquetFile(path).read() for path in result.data.rglob("*.parquet")]
    for part in stored:  # Spark marks some columns as never null, which unifying forgets
        assert part.schema.names == TABLES[table].names
        assert pa.unify_schemas([TABLES[table], part.schema]).equals(TABLES[table])
    assert sum(map(len, stored)) == result.rows > 0


def test_the_classifier_drops_the_threads_on_other_topics(demo_root):
    verdicts = show("domain", demo_root)
    outside = " ".join(row["title"].lower() for row in verdicts if not row["in_domain"])
    assert "movie" in outside or "film" in outside
    assert all(row["in_domain"] for row in verdicts if "government" in row["title"].lower())
    assert all(len(row["probabilities"]) == 3 for row in verdicts)


def test_only_training_rows_are_queried_by_their_target(demo_root):
    sources = {(row["split"], row["query_source"]) for row in show("examples", demo_root)}
    assert sources == {("train", "target"), ("validation", "post"), ("test", "post")}


def test_the_default_ways_from_samples_to_a_reply(root_copy):
    """But for the samples, since making those again would fit the domain classifier again."""
    earlier = ["samples.quoted_line=drop", "samples.insulting_targets=keep"]
    chosen = [f"--set={c}" for c in (*earlier, "train.max_steps=2", "spark.partitions=1")]
    for command in (["prepare", "--preset=demo", *chosen], ["train", "multi"]):
        done = rejoinder(*command, "--root", root_copy)
        assert done.status == 0, done.err
    examples = show("examples", root_copy)
    assert {row["query_source"] for row in examples} == {"post"}
    worded = [s for row in examples for s in row["sentences"] if s["selected"]]
    assert worded
    assert all(len(s["selected"]) == 1 and s["wording"] in s["tokens"] for s in worded)
    reply = Replier(root_copy).reply("Rent control helps tenants", system="multi", pin=["zebra"])
    assert "zebra" in [phrase for sentence in reply.sentences for phrase in sentence.phrases]


def test_each_phrase_of_a_bank_is_in_the_passage_it_names(demo_root):
    passages = {row["passage_id"]: row["tokens"] for row in show("phrases", demo_root)}
    bank = [phrase for row in show("examples", demo_root) for phrase in row["bank"]]
    assert bank
    assert all(phrase["tokens"] in passages[phrase["passage_id"]] for phrase in bank)


def test_the_vocabulary_comes_from_the_training_split_alone(demo_root):
    train = [row for row in show("examples", demo_root) if row["split"] == "train"]
    texts = [part["tokens"] for row in train for part in row["history"] + row["bank"]]
    targets = Counter(w for row in train for s in row["sentences"] for w in s["tokens"].split())
    seen = set(" ".join(texts + [row["post"] for row in train]).split()) | set(targets)
    words = show("vocabulary", demo_root)[len(SPECIAL_TOKENS) :]
    assert {row["token"]: row["target_count"] for row in words} == {w: targets[w] for w in seen}


@pytest.mark.parametrize(
    ("assignment", "touched"),
    [
        ("train.seed=2", []),
        ("spark.partitions=3", []),
        ("vocabulary.size=50", ["vocabulary"]),
        ("phrases.max_tokens=3", ["phrases", "index", "retrieve", "examples", "vocabulary"]),
    ],
)
def test_a_changed_setting_redoes_only_what_it_touches(root_copy, assignment, touched):
    assert redone(rejoinder("prepare", "--root", root_copy, "--set", assignment)) == touched
    assert redone(rejoinder("prepare", "--root", root_copy)) == []


def test_a_stage_reads_only_its_own_inputs_by_their_content(root_copy, tmp_path):
    news = shutil.copy(DEMO / "news.jsonl", tmp_path / "news.jsonl")  # cited by the same name
    arguments = ["prepare", "passages", "--root", root_copy, "--news", news]
    assert "passages: up to date" in rejoinder(*arguments).err
    news.write_text("\n".join(news.read_text().split("\n")[:5]))
    assert re.search(r"passages: \d+ rows", rejoinder(*arguments).err)
    with news.open("a") as file:
        file.write("\noops")
    assert rejoinder(*arguments).status == 0
    assert rejoinder(*arguments, "--set", "inputs.max_malformed_share=0").status == 2
    assert "which the demo's would replace" in rejoinder("prepare", "--root", root_copy).err


def test_the_oracle_setting_queries_by_the_target_and_labels_the_report(root_copy):
    chosen = ["--set", "retrieve.oracle=true", "--set", "run.systems=retrieval"]
    done = rejoinder("run", "--root", root_copy, *chosen)
    tested = [row for row in show("retrieve", root_copy) if row["split"] == "test"]
    assert {row["query_source"] for row in tested} == {"target"}
    assert "ORACLE" in done.out
    assert "ORACLE" in (root_copy / "report.html").read_text()


def test_killed_in_any_stage_it_ends_with_the_same_tables(demo_root, tmp_path):
    """One real kill, then every stage as a kill just before its manifest would leave it."""
    root = tmp_path / "root"
    command = [sys.executable, "-m", "rejoinder", "prepare", "--root", root]
    with subprocess.Popen([*command, "--set", "spark.partitions=3"], process_group=0) as child:
        while not any(root.glob("threads/*/data")):
            assert child.poll() is None
            time.sleep(0.01)
        os.killpg(child.pid, signal.SIGKILL)
    assert stages(root)["threads"]["state"] == "unfinished"
    for stage in STAGES[1:]:
        shutil.copytree(demo_root / stage, root / stage, ignore=shutil.ignore_patterns("*.json"))
        folder = root / Root(demo_root).current(stage).data.relative_to(demo_root)
        (folder / "part-9.parquet").write_bytes(b"PAR1 cut short")

    assert redone(rejoinder("prepare", "--root", root)) == list(STAGES)
    for table in TABLES:
        assert show(table, root) == show(table, demo_root), table
