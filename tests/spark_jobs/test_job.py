import pyarrow as pa
import pytest
from pyspark.errors import PythonException

from rejoinder.errors import UserError
from rejoinder.spark_jobs import job as module
from rejoinder.spark_jobs.job import Job
from rejoinder.store.schemas import PASSAGES


@pytest.fixture
def job(spark, settings, tmp_path):
    return Job("passages", spark, settings, [], {}, tmp_path / "data")


def test_a_fault_in_making_a_lost_partition_again_is_not_a_shorter_table(job, tmp_path):
    def read(row, _):
        if (tmp_path / "broken").exists():
            raise UserError("it broke")
        return [row]

    made = job.flat_map(job.spark.range(3, numPartitions=1), read, pa.schema({"id": pa.int64()}))
    assert made.count() == 3
    job.spark.catalog.clearCache()
    (tmp_path / "broken").touch()
    with pytest.raises(PythonException, match="it broke"):
        made.count()


def test_rows_written_to_another_disk_are_missed(job, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "spark_path", lambda _: f"file:{tmp_path}/elsewhere")
    rows = job.spark.sql("SELECT " + ", ".join(f"'a' AS {name}" for name in PASSAGES.names))
    with pytest.raises(OSError, match="holds 0 of the 1 rows"):
        job.write(rows, "passage_id")
