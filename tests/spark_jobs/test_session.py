from pathlib import Path

from rejoinder.spark_jobs.session import s3a_options
from rejoinder.store import s3
from support.commands import rejoinder
from support.debates import comment, post, write_lines


def test_s3a_is_told_the_buckets_region(monkeypatch):
    monkeypatch.setattr(s3, "_bucket_region", {"debates": "ap-east-1"}.get)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    for name in (s3.ENDPOINT_VARIABLE, "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name, raising=False)
    root, key = s3.S3Path("debates/run"), "fs.s3a.endpoint.region"
    assert (s3a_options(root)[key], s3a_options()[key]) == ("ap-east-1", "eu-west-1")
    monkeypatch.setenv(s3.ENDPOINT_VARIABLE, "http://127.0.0.1:9000")
    assert s3a_options(root)[key] == "eu-west-1"


def test_a_finished_stage_leaves_no_shuffle_on_sparks_disk(spark, tmp_path):
    disks = spark.sparkContext._jsc.sc().env().blockManager().diskBlockManager().localDirsString()

    def files():
        return {file for disk in disks for file in Path(disk).glob("*/shuffle_*")}

    before, dump = files(), write_lines(tmp_path / "dump.jsonl", [post(), comment("a")])
    done = rejoinder("prepare", "threads", "--debates", dump, "--root", tmp_path / "root")
    assert "threads: 1 rows" in done.err
    assert files() <= before
