"""The Spark session, started on first need and shared by every stage."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pyspark import SparkConf
from pyspark.sql import SparkSession

from rejoinder.config.data_settings import SparkSettings
from rejoinder.progress import bar
from rejoinder.retrieve.server import API_KEY, PASSWORD, USER
from rejoinder.spark_jobs.java import java_home
from rejoinder.store import s3
from rejoinder.store.paths import AnyPath

ARROW_BATCH_ROWS = 256  # a row may be a whole thread

_SQL_OPTIONS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": str(ARROW_BATCH_ROWS),
    "spark.sql.inMemoryColumnarStorage.batchSize": str(ARROW_BATCH_ROWS),
    "spark.sql.parquet.columnarReaderBatchSize": str(ARROW_BATCH_ROWS),
    "spark.sql.parquet.compression.codec": "zstd",
    # A table that is small on disk can be many times that in memory, and a broadcast
    # passes through the driver.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.redaction.options.regex": "(?i)url|authorization",
}
# The first two read the keys that Spark itself copies from the driver's environment.
_S3A_CREDENTIALS = [
    "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
    "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "com.amazonaws.auth.DefaultAWSCredentialsProviderChain",
]
_FOR_WORKERS = (
    *(f"AWS_{name}" for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")),
    *("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED"),
    *(s3.ENDPOINT_VARIABLE, USER, PASSWORD, API_KEY),
)


def spark_session(
    settings: SparkSettings, jars: Mapping[str, str] | None = None, root: AnyPath | None = None
) -> SparkSession:
    """Under spark-submit, the session that it set up, whose --conf wins. Otherwise a local one."""
    spark = SparkSession.getActiveSession()
    if not spark:
        spark = (
            SparkSession.builder.getOrCreate() if is_submitted() else _local(settings, jars or {})
        )
    context = spark.sparkContext
    given = context.getConf()
    for key, value in _SQL_OPTIONS.items():
        spark.conf.set(key, given.get(key, value))
    for key, value in s3a_options(root).items():
        context._jsc.hadoopConfiguration().set(key, given.get(f"spark.hadoop.{key}", value))
    # These travel inside each task. As spark.executorEnv they would be in launch scripts and pods.
    context.environment |= {name: os.environ[name] for name in _FOR_WORKERS if name in os.environ}
    spark.conf.set("spark.sql.shuffle.partitions", str(partitions(spark, settings)))
    return spark


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def partitions(spark: SparkSession, settings: SparkSettings) -> int:
    """Asked anew each time, since a cluster's executors come and go."""
    return settings.partitions or 4 * spark.sparkContext.defaultParallelism


def spark_path(path: AnyPath) -> str:
    """With a scheme, or a cluster would look for a local path in its HDFS."""
    return f"file:{path}" if isinstance(path, Path) else f"s3a://{path.key}"


def _local(settings: SparkSettings, jars: Mapping[str, str]) -> SparkSession:
    os.environ["JAVA_HOME"] = str(java_home())
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ.pop("SPARK_HOME", None)  # another Spark's jars would not match this pyspark
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    options = {
        "spark.master": f"local[{settings.cores or '*'}]",
        "spark.app.name": "rejoinder",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": f"{settings.memory_gb}g",
        "spark.driver.extraJavaOptions": f"-Dlog4j2.configurationFile={logging}",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        **jars,
    }
    # The JVM inherits stdout, where it would report on its jars among our results.
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        return SparkSession.builder.config(
            conf=SparkConf().setAll([*options.items()])
        ).getOrCreate()
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def s3a_options(root: AnyPath | None = None) -> dict[str, str]:
    """Without a region S3A asks us-east-1, which does not know the buckets of newer regions."""
    options = {
        "fs.s3a.aws.credentials.provider": ",".join(_S3A_CREDENTIALS),
        "fs.s3a.attempts.maximum": str(s3.ATTEMPTS),
        "fs.s3a.endpoint.region": s3.region(root.bucket if isinstance(root, s3.S3Path) else ""),
    }
    if s3.endpoint():
        options |= {"fs.s3a.endpoint": s3.endpoint(), "fs.s3a.path.style.access": "true"}
    return options


@contextmanager
def own_session() -> Iterator[None]:
    """Stop the session that the block starts, if it does. One that was running stays."""
    earlier = SparkSession.getActiveSession()
    try:
        yield
    finally:
        if not earlier and (started := SparkSession.getActiveSession()):
            started.stop()


@contextmanager
def task_progress(spark: SparkSession, label: str) -> Iterator[None]:
    """A bar over the tasks that Spark is running."""
    tracker = spark.sparkContext.statusTracker()
    finished = threading.Event()
    with bar(label) as progress:

        def watch() -> None:
            while not finished.wait(0.5):
                running = [s for s in map(tracker.getStageInfo, tracker.getActiveStageIds()) if s]
                if running:
                    done = sum(stage.numCompletedTasks for stage in running)
                    progress.show(done, sum(stage.numTasks for stage in running), "tasks")

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
