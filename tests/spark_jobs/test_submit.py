"""The spark-submit line. tests/cluster runs it."""

import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from rejoinder.config.load import load_settings
from rejoinder.store import s3
from support.commands import rejoinder, spawned, stages

IN_S3 = ["--root", "s3://b/run", "--debates", "s3://b/dumps/*.zst", "--news", "s3a://b/news"]
NLP = ["--set", "tagger.engine=spark-nlp"]
SERVER = ["--set", "index.engine=elasticsearch"]


def line(*arguments):
    done = rejoinder("submit", "--dry-run", *arguments)
    assert done.status == 0, done.err
    words = shlex.split(done.out)
    after = dict(pairwise(words))
    return after, dict(
        word.split("=", 1) for word in words if word.startswith("spark.") and "=" in word
    )


@pytest.mark.parametrize(
    ("arguments", "jars"),
    [
        ([], []),
        (IN_S3, ["hadoop-aws"]),
        ([*NLP, *SERVER], ["spark-nlp_2.12", "elasticsearch-spark-30_2.12"]),
        (["samples", *NLP, *SERVER], []),
        ([*SERVER, "--set", "services.search_writer=bulk"], []),
        (["--set", "index.engine=opensearch"], ["opensearch-spark-35_2.12"]),
        ([*IN_S3, "--conf", "spark.jars.packages=a:mine:1"], ["hadoop-aws", "mine"]),
    ],
)
def test_only_the_jars_that_are_needed(arguments, jars):
    packages = line("--master", "yarn", *arguments)[1].get("spark.jars.packages", "")
    assert [package.split(":")[1] for package in packages.split(",") if package] == jars


def test_the_shipped_settings_and_package_are_whole():
    chosen = ["samples.title_words=caf\u00e9,a\\b", "train.seed=7"]
    after, _ = line("--master", "spark://head:7077", *IN_S3, *(f"--set={one}" for one in chosen))
    assert load_settings("thesis", Path(after["--config"])) == load_settings(assignments=chosen)
    assert (after["--debates"], after["--news"]) == ("s3://b/dumps/*.zst", "s3://b/news")
    package = urlsplit(after["--py-files"]).path
    code = (
        f"import sys; sys.path.insert(0, {package!r}); import rejoinder.spark_jobs.pipeline as p; "
        "from rejoinder.text.content import content_stems as s; "
        "print(p.__file__, *s(['the', 'taxes']))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == f"{package}/rejoinder/spark_jobs/pipeline.py tax\n"


@pytest.mark.parametrize("master", ["yarn", "k8s://https://api:6443"])
def test_a_driver_on_the_cluster_is_sent_the_files_that_settings_name(tmp_path, master):
    (tmp_path / "my words.txt").write_text("darn")
    toxic = f"--set=samples.toxic_list={tmp_path}/my words.txt"
    after, conf = line("--master", master, "--deploy-mode", "cluster", *IN_S3, toxic)
    shipped = {Path(uri).name: Path(urlsplit(uri).path) for uri in conf["spark.files"].split(",")}
    settings = load_settings(config=shipped[after["--config"]])
    assert shipped[settings.samples.toxic_list].read_text() == "darn"
    assert not any("python" in key for key in conf)
    upload = conf.get("spark.kubernetes.file.upload.path")
    assert upload == (None if master == "yarn" else "s3a://b/run/_submitted")


def test_kubernetes_is_told_the_buckets_region(tmp_path, monkeypatch):
    monkeypatch.setattr(s3, "_bucket_region", {"b": "ap-east-1"}.get)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    for name in (s3.ENDPOINT_VARIABLE, "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "bin").mkdir()
    (program := tmp_path / "bin/spark-submit").write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/line')
    program.chmod(0o755)
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    given, key = ["--master=k8s://api", "--deploy-mode=cluster", *IN_S3], "fs.s3a.endpoint.region"
    assert rejoinder("submit", "--no-check", *given).status == 0
    assert f"spark.hadoop.{key}=ap-east-1" in (tmp_path / "line").read_text().split()
    assert line(*given)[1][f"spark.hadoop.{key}"] == "eu-west-1"  # a dry run asks nobody


def test_a_job_that_ends_well_without_finishing_is_a_failure(root_copy, tmp_path, monkeypatch):
    """As spark-submit does on Kubernetes when the driver fails."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/spark-submit").symlink_to(shutil.which("true"))
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    done = rejoinder("submit", "--master", "yarn", "--root", root_copy)
    assert (done.status, done.out) == (1, "")
    assert "The driver did not finish" in done.err


def test_the_demo_runs_from_the_shipped_package(tmp_path):
    done = spawned("submit", "threads", "--master", "local[1]", "--root", tmp_path)
    assert "threads: 26 rows" in done.err
    assert done.out == f"{stages(tmp_path)['threads']['path']}\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--master", "head:7077"], "--master must be"),
        (["--master", "spark://head"], "a host and a port"),
        (["--master", "spark://head:7077", "--deploy-mode", "cluster"], "only on YARN"),
        (["--deploy-mode", "cluster"], "cannot see --root"),
        (["--conf", "spark.hadoop.fs.s3a.secret.key=hunter2"], "credential on a command line"),
        (["--conf", "spark.jars.repositories=https://me:hunter2@host"], "on a command line"),
        (["--conf", "spark.driver.extraJavaOptions=-DproxyPassword=hunter2"], "on a command line"),
        (["--master", "k8s://https://api:6443"], "share no disk"),
        (["--set", "services.search_url=https://me:hunter2@host"], "go in the environment"),
        (["--root", "s3://me:hunter2@bucket/run"], "in the environment"),
        (["--root", "gs://bucket/run"], "not gs://"),
    ],
)
def test_what_cannot_work_is_refused_without_repeating_a_secret(arguments, expected):
    done = rejoinder("submit", "--dry-run", "--master", "yarn", *arguments)
    assert (done.status, done.out) == (2, "")
    assert expected in done.err
    assert "hunter2" not in done.err
