"""The demo, submitted to a standalone cluster while each of its services fails once.

The driver and each worker are hosts that share no disk. The workers lack even this project.
"""

import base64
import json
import os
import pwd
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from rejoinder.config.inputs import DEMO
from rejoinder.config.load import load_settings
from rejoinder.retrieve.server import search_server
from rejoinder.spark_jobs.jars import jar_options
from rejoinder.store.paths import copy_file, copy_folder, files_under
from rejoinder.store.root import Root
from rejoinder.store.s3 import S3Path
from rejoinder.store.schemas import STAGES, TABLES
from rejoinder.tracking.tracker import Tracker
from stack import SPARK
from support.commands import REJOINDER, rejoinder, show, spawned, stages
from support.debates import write_lines
from support.hosts import PROJECT
from support.jars import cache_jars
from support.replies import OPINION
from support.tagging import conllu

pytestmark = pytest.mark.cluster

ROOT = S3Path("rejoinder/run")
IVY = Path(pwd.getpwuid(os.getuid()).pw_dir, ".ivy2")  # Java takes no notice of HOME
OPTIONS = [
    *("--preset", "smoke", "--set", "tagger.engine=spark-nlp"),
    *("--set", "spark.memory_gb=1", "--set", "spark.partitions=4"),
    *("--news", "s3://rejoinder/raw/odd.jsonl"),
]
IN_BUCKET = [
    *("--root", ROOT),
    *("--debates", "s3://rejoinder/raw/deb*/*.jsonl"),
    *("--abstracts", "s3://rejoinder/raw/abstracts.jsonl"),
]
ON_DRIVER = [
    *("--news", "news.jsonl"),
    *("--config", "settings.toml", "--set", "services.search_ca=authority.pem"),
    *("--set", "tagger.model=tagged.conllu"),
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


def fetch_jars(folder):
    for engine, in_s3 in (("elasticsearch", True), ("embedded", False)):
        chosen = [f"index.engine={engine}", "services.search_url=http://127.0.0.1"]
        jars = jar_options(load_settings(assignments=chosen), {"tagger", "index"}, in_s3, False)
        cache_jars(jars, folder)


@pytest.fixture(scope="module")
def config(network, spread):
    network.call(spread.start, "elasticsearch", "mlflow", *SPARK)
    (file := spread.folder / "settings.toml").write_text(spread.settings("elasticsearch"))
    return ["--config", file]


@pytest.fixture(scope="module")
def driver(network, spread, config, tmp_path_factory):
    fetch_jars(tmp_path_factory.mktemp("jars"))
    host = network.host("driver", reads=[PROJECT], writes=[IVY])
    for file in (DEMO / "news.jsonl", config[1], spread.layout.authority):
        shutil.copy(file, host.outside(file.name))
    host.outside("tagged.conllu").write_text(conllu())
    return host


def submit_and_break(stack, config, command, log):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as child:
        try:
            break_each_service(stack, config, child)
            lines = command_lines(psutil.Process().pid)  # the servers are this process's children
            assert child.wait() == 0
        finally:
            child.terminate()
    return lines


@pytest.fixture(scope="module")
def submitted(network, spread, config, driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("submitted")
    network.call(copy_folder, DEMO, S3Path("rejoinder/raw"))
    plain = "The state raised the minimum wage. " * 9
    odd = [{"url": "odd", "text": f"{plain}So {t} it is, {n} times."} for n, t in enumerate(ODD)]
    file = write_lines(folder / "odd.jsonl", odd)
    network.call(copy_file, file, S3Path("rejoinder/raw/odd.jsonl"))
    arguments = ["--master", spread.layout.url("master"), *OPTIONS, *IN_BUCKET, *ON_DRIVER]
    command = driver.command(*REJOINDER, "submit", *arguments, "--set", "index.shards=3")
    (log := folder / "log").touch()
    try:
        lines = network.call(submit_and_break, spread, config, command, log)
    finally:
        print(log.read_text())
    tables = {table: network.call(show, table, ROOT) for table in TABLES}
    return Submitted(arguments, log.read_text(), lines, tables, network.call(stages, ROOT))


def executor_logs(stack, worker):
    return list(stack.workers[worker].outside(stack.folder).glob(f"{worker}/app-*/*/std*"))


def test_a_worker_sees_none_of_the_drivers_files(network, spread, driver):
    def sees(host, path):
        return network.call(subprocess.call, host.command("test", "-e", path)) == 0

    driver.outside("/tmp/scratch").touch()
    for path in (driver.home / "news.jsonl", "/tmp/scratch", DEMO, IVY):
        assert (sees(driver, path), sees(spread.workers["worker-2"], path)) == (True, False)


def test_both_workers_ran_it_with_the_connector(spread, submitted):
    for worker in spread.workers:
        assert any("Finished task" in log.read_text() for log in executor_logs(spread, worker))
    assert "Lost executor" in submitted.log
    assert "elasticsearch-spark" in submitted.command_lines


@pytest.fixture(scope="module")
def local(network, submitted, demo_root, tmp_path_factory):
    """Local Spark, a local root and the embedded index, with the tagger that the cluster saved."""
    root = tmp_path_factory.mktemp("local")
    copy_folder(demo_root, root)
    model = f"tagger.model={network.call(Root(ROOT).current, 'tagger').data}"
    inputs = ["--debates", DEMO / "debates", "--abstracts", DEMO / "abstracts.jsonl"]
    inputs += ["--news", DEMO / "news.jsonl"]
    done = network.call(spawned, "prepare", "--root", root, *OPTIONS, *inputs, "--set", model)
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


def stage_metrics(url):
    client = Tracker(ROOT, url).client()
    runs = client.search_runs([client.get_experiment_by_name("rejoinder-stages").experiment_id])
    return {run.info.run_name: run.data.metrics for run in runs}


def test_each_stage_logged_its_counts_and_time(network, spread, submitted):
    metrics = network.call(stage_metrics, spread.layout.url("mlflow"))
    for stage in [*STAGES, "tagger"]:
        assert metrics[stage]["rows"] == submitted.stages[stage]["rows"]
        assert metrics[stage]["seconds"] == submitted.stages[stage]["seconds"]
    assert metrics["samples"]["dropped/quoted"] == submitted.stages["samples"]["dropped"]["quoted"]


def reply(root, *options):
    done = rejoinder("reply", OPINION, "--json", "--system=retrieval", "--root", root, *options)
    assert done.status == 0, done.err
    return json.loads(done.out)["evidence"]


def test_a_reply_from_the_server_and_the_bucket_equals_a_local_one(
    network, submitted, local, config
):
    assert network.call(reply, ROOT, *config) == reply(local)


def test_the_printed_line_runs_with_the_embedded_index_in_the_bucket(
    network, driver, submitted, local
):
    chosen = ["--set", "index.engine=embedded", "--dry-run"]

    def on_driver(*words):
        return subprocess.run(driver.command(*words), capture_output=True, text=True)

    line = network.call(on_driver, *REJOINDER, "submit", "retrieve", *submitted.arguments, *chosen)
    done = network.call(on_driver, *shlex.split(line.stdout))
    assert "phrases: up to date" in done.stdout, done.stdout + done.stderr
    assert "scores.npy" in network.call(files_under, network.call(Root(ROOT).current, "index").data)
    assert network.call(show, "retrieve", ROOT) == show("retrieve", local)
    assert network.call(reply, ROOT) == reply(local)


@pytest.mark.parametrize("server", [True, False], ids=["mlflow server", "sqlite"])
def test_training_reads_and_writes_the_bucket(network, spread, submitted, server):
    url = spread.layout.url("mlflow") if server else ""
    options = ["--root", ROOT, "--set", f"services.mlflow_url={url}"]
    options += ["--set", "train.max_steps=4", "--set", f"train.seed={int(server)}"]
    for command in (["train", "multi"], ["generate", "multi", "retrieval"], ["evaluate"]):
        done = network.call(rejoinder, *command, *options)
        assert (done.status, "Not logged" in done.err) == (0, False), done.err
    model = network.call(Root(ROOT).current, "models/multi")
    assert "checkpoint.pt" in network.call(files_under, model.path)
    report = json.loads(network.call((ROOT / "report.json").read_bytes))
    assert list(report["systems"]) == ["retrieval", "multi"]
    artifacts = S3Path("rejoinder/mlflow") if server else ROOT / "mlflow-artifacts"
    stored = network.call(files_under, artifacts)
    assert sum(name.endswith("sample_outputs.json") for name in stored) == 2


def test_no_credential_was_written_anywhere(network, spread, driver, submitted, cache):
    secrets = [v for name, v in spread.layout.secrets.items() if not name.endswith("USER")]
    secrets.append(base64.b64encode(f"elastic:{secrets[-1]}".encode()).decode())
    files = [*spread.folder.glob("*.log"), spread.folder / "mlflow.db"]
    files += [log for worker in spread.workers for log in executor_logs(spread, worker)]
    files += [*cache.rglob("*.toml"), *driver.outside(".cache").rglob("*.toml")]
    files += network.call(files_under, ROOT).values()
    texts = network.call(lambda: {str(f): f.read_bytes().decode(errors="replace") for f in files})
    texts |= {"log": submitted.log, "command lines": submitted.command_lines}
    assert "CoarseGrainedExecutorBackend" in submitted.command_lines
    assert [name for name, text in texts.items() if any(s in text for s in secrets)] == []
