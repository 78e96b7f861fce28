"""The demo, submitted to a standalone cluster while each of its services fails once."""

import base64
import json
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil
import pytest

from rejoinder.config.inputs import DEMO
from rejoinder.config.load import load_settings
from rejoinder.retrieve.server import search_server
from rejoinder.store.paths import copy_file, copy_folder, files_under
from rejoinder.store.root import Root
from rejoinder.store.s3 import S3Path
from rejoinder.store.schemas import STAGES, TABLES
from rejoinder.tracking.tracker import Tracker
from support.commands import REJOINDER, rejoinder, show, spawned, stages
from support.debates import write_lines
from support.replies import OPINION
from support.tagging import conllu

pytestmark = pytest.mark.cluster

ROOT = S3Path("rejoinder/run")
OPTIONS = [
    *("--preset", "smoke", "--set", "tagger.engine=spark-nlp"),
    *("--set", "spark.memory_gb=1", "--set", "spark.partitions=4"),
    *("--news", DEMO / "news.jsonl"),  # local, so the driver has to pass it on
    *("--news", "s3://rejoinder/raw/odd.jsonl"),
]
IN_BUCKET = [
    *("--root", ROOT),
    *("--debates", "s3://rejoinder/raw/deb*/*.jsonl"),
    *("--abstracts", "s3://rejoinder/raw/abstracts.jsonl"),
]
ODD = [
    "&amp; &#8710;",
    "C:\\new\\$1",
    "a|b || c",
    "<.*> (?[",
    "\x00 \U0001f600",
    "\n\n",
    "x" * 9000,
]


@dataclass
class Submitted:
    arguments: list
    log: str
    command_lines: str
    tables: dict
    stages: dict


def command_lines(*tops):
    words = []
    for process in (child for top in tops for child in psutil.Process(top).children(True)):
        with suppress(psutil.NoSuchProcess):
            words += process.cmdline()
    return " ".join(words)


def break_each_service(stack, config, child):
    """The store and a worker die as a stage writes; the search server, as it is first asked."""
    on_disk = stack.folder / "minio" / ROOT.key
    server = search_server(load_settings(config=config[1]).services)

    def searches():
        found = server.call("GET", "rejoinder-*/_stats/search")
        return found["_all"]["total"]["search"]["query_total"]

    def until(condition):
        while not condition():
            assert child.poll() is None
            time.sleep(0.02)

    def kill(name, stage):
        stack.stop(name, how=signal.SIGKILL)
        assert not (on_disk / stage / "current.json").exists()

    until(lambda: any(on_disk.glob("samples/*/data")))
    kill("minio", "samples")
    time.sleep(3)
    stack.start("minio")
    until(lambda: any(on_disk.glob("phrases/*/data")))
    kill("worker-1", "phrases")
    until((on_disk / "index/current.json").exists)
    counts = searches()  # those of the index stage
    until(lambda: searches() > counts)
    kill("elasticsearch", "retrieve")
    stack.start("elasticsearch")


@pytest.fixture(scope="module")
def submitted(stack, config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("submitted")
    copy_folder(DEMO, S3Path("rejoinder/raw"))
    plain = "The state raised the minimum wage. " * 9
    odd = [{"url": "odd", "text": f"{plain}So {t} it is, {n} times."} for n, t in enumerate(ODD)]
    copy_file(write_lines(folder / "odd.jsonl", odd), S3Path("rejoinder/raw/odd.jsonl"))
    (folder / "tagged.conllu").write_text(conllu())
    arguments = ["--master", stack.layout.url("master"), *OPTIONS, *IN_BUCKET, *config]
    arguments += ["--set", f"tagger.model={folder}/tagged.conllu"]
    command = [*REJOINDER, "submit", *map(str, arguments), "--set", "index.shards=3"]
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as child:
        try:
            break_each_service(stack, config, child)
            lines = command_lines(psutil.Process().pid)  # the servers are this process's children
            status = child.wait()
        finally:
            child.terminate()
            print(log.read_text())
    assert status == 0
    tables = {table: show(table, ROOT) for table in TABLES}
    return Submitted(arguments, log.read_text(), lines, tables, stages(ROOT))


def test_both_workers_ran_it_with_the_connector(stack, submitted):
    for worker in ("worker-1", "worker-2"):
        assert "Finished task" in next(stack.folder.glob(f"{worker}/app-*/*/stderr")).read_text()
    assert "Lost executor" in submitted.log
    assert "elasticsearch-spark" in submitted.command_lines


@pytest.fixture(scope="module")
def local(submitted, demo_root, tmp_path_factory):
    """Local Spark, a local root and the embedded index, with the tagger that the cluster saved."""
    root = tmp_path_factory.mktemp("local")
    copy_folder(demo_root, root)
    model = f"tagger.model={Root(ROOT).current('tagger').data}"
    inputs = ["--debates", DEMO / "debates", "--abstracts", DEMO / "abstracts.jsonl"]
    done = spawned("prepare", "--root", root, *OPTIONS, *inputs, "--set", model)
    assert (done.status, done.out) == (0, f"{Root(root).current('vocabulary').path}\n"), done.err
    return root


@pytest.mark.parametrize("table", TABLES)
def test_its_tables_and_counts_equal_the_local_runs(submitted, local, table):
    ours, theirs = submitted.tables[table], show(table, local)
    for row in theirs if table == "retrieve" else []:  # engines sum a score's terms differently
        row["hits"] = [h | {"score": pytest.approx(h["score"], abs=2e-4)} for h in row["hits"]]
    assert ours == theirs
    for counts in ("rows", "dropped", "counted"):
        assert submitted.stages[table][counts] == stages(local)[table][counts]


def test_spark_nlp_tagged_the_same_tokens_in_its_own_way(submitted, demo_root):
    embedded = show("phrases", demo_root)
    ours = [row for row in submitted.tables["phrases"] if row["url"] != "odd"]
    assert [row["tokens"] for row in ours] == [row["tokens"] for row in embedded]
    assert [row["phrases"] for row in ours] != [row["phrases"] for row in embedded]


def test_no_character_in_a_passage_troubles_spark_nlp(submitted):
    odd = [row["phrases"] for row in submitted.tables["phrases"] if row["url"] == "odd"]
    assert ["raised the minimum wage" in phrases for phrases in odd] == [True] * len(ODD)


def test_each_stage_logged_its_counts_and_time(stack, submitted):
    client = Tracker(ROOT, stack.layout.url("mlflow")).client()
    runs = client.search_runs([client.get_experiment_by_name("rejoinder-stages").experiment_id])
    metrics = {run.info.run_name: run.data.metrics for run in runs}
    for stage in [*STAGES, "tagger"]:
        assert metrics[stage]["rows"] == submitted.stages[stage]["rows"]
        assert metrics[stage]["seconds"] == submitted.stages[stage]["seconds"]
    assert metrics["samples"]["dropped/quoted"] == submitted.stages["samples"]["dropped"]["quoted"]


def reply(root, *options):
    done = rejoinder("reply", OPINION, "--json", "--system=retrieval", "--root", root, *options)
    assert done.status == 0, done.err
    return json.loads(done.out)["evidence"]


def test_a_reply_from_the_server_and_the_bucket_equals_a_local_one(submitted, local, config):
    assert reply(ROOT, *config) == reply(local)


def test_the_printed_line_runs_with_the_embedded_index_in_the_bucket(submitted, local):
    chosen = ["--set", "index.engine=embedded", "--dry-run"]
    line = rejoinder("submit", "retrieve", *submitted.arguments, *chosen).out
    done = subprocess.run(shlex.split(line), capture_output=True, text=True)
    assert "phrases: up to date" in done.stdout, done.stdout + done.stderr
    assert "scores.npy" in files_under(Root(ROOT).current("index").data)
    assert show("retrieve", ROOT) == show("retrieve", local)
    assert reply(ROOT) == reply(local)


@pytest.mark.parametrize("server", [True, False], ids=["mlflow server", "sqlite"])
def test_training_reads_and_writes_the_bucket(stack, submitted, server):
    url = stack.layout.url("mlflow") if server else ""
    options = ["--root", ROOT, "--set", f"services.mlflow_url={url}"]
    options += ["--set", "train.max_steps=4", "--set", f"train.seed={int(server)}"]
    for command in (["train", "multi"], ["generate", "multi", "retrieval"], ["evaluate"]):
        done = rejoinder(*command, *options)
        assert (done.status, "Not logged" in done.err) == (0, False), done.err
    assert "checkpoint.pt" in files_under(Root(ROOT).current("models/multi").path)
    report = json.loads((ROOT / "report.json").read_bytes())
    assert list(report["systems"]) == ["retrieval", "multi"]
    artifacts = S3Path("rejoinder/mlflow") if server else ROOT / "mlflow-artifacts"
    assert sum(name.endswith("sample_outputs.json") for name in files_under(artifacts)) == 2


def test_no_credential_was_written_anywhere(stack, submitted, cache):
    secrets = [v for name, v in stack.layout.secrets.items() if not name.endswith("USER")]
    secrets.append(base64.b64encode(f"elastic:{secrets[-1]}".encode()).decode())
    files = [*stack.folder.glob("*.log"), *stack.folder.glob("worker-*/app-*/*/std*")]
    files += [stack.folder / "mlflow.db", *cache.rglob("*.toml"), *files_under(ROOT).values()]
    texts = {str(file): file.read_bytes().decode(errors="replace") for file in files}
    texts |= {"log": submitted.log, "command lines": submitted.command_lines}
    assert "CoarseGrainedExecutorBackend" in submitted.command_lines
    assert [name for name, text in texts.items() if any(s in text for s in secrets)] == []
