from rejoinder.spark_jobs.session import s3a_options
from rejoinder.store import s3


def test_s3a_is_told_the_buckets_region(monkeypatch):
    monkeypatch.setattr(s3, "_bucket_region", {"debates": "ap-east-1"}.get)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    for name in (s3.ENDPOINT_VARIABLE, "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name, raising=False)
    root, key = s3.S3Path("debates/run"), "fs.s3a.endpoint.region"
    assert (s3a_options(root)[key], s3a_options()[key]) == ("ap-east-1", "eu-west-1")
    monkeypatch.setenv(s3.ENDPOINT_VARIABLE, "http://127.0.0.1:9000")
    assert s3a_options(root)[key] == "eu-west-1"
