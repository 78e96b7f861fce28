"""Gives back the disk and memory that a stage has used, by private calls.

Spark itself removes a shuffle's files only once Python and the JVM have both collected all that
refers to it. At full size, finished stages then hold 20 GB.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession


@contextmanager
def scratch_space(spark: SparkSession) -> Iterator[None]:
    context = spark.sparkContext._jsc.sc()
    first = context.newShuffleId()
    try:
        yield
    finally:
        spark.catalog.clearCache()
    if (cleaner := context.cleaner()).isDefined():
        for shuffle in range(first, context.newShuffleId()):
            cleaner.get().doCleanupShuffle(shuffle, True)  # waiting, as Spark may stop next


def free_heap(spark: SparkSession) -> None:
    """Before Python works alone. An idle JVM never collects, and so keeps all its memory."""
    spark.sparkContext._jvm.System.gc()  # type: ignore[union-attr]
