"""What every stage is, and what it is given to work with."""

import math
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.spark_jobs.session import ARROW_BATCH_ROWS, partitions, spark_path
from rejoinder.store.paths import AnyPath, copy_file
from rejoinder.store.root import Result
from rejoinder.store.schemas import TABLES
from rejoinder.store.tables import chunked, count_rows
from rejoinder.store.tally import Tally

RowFunction = Callable[[Any, Tally], Iterable[Mapping[str, Any]]]  # a row of any table
PartitionFunction = Callable[[Iterable[Any], Tally], Iterable[Mapping[str, Any]]]
NamedReader = Callable[[AnyPath, str, Tally], Iterable[Mapping[str, Any]]]
NamedFiles = Sequence[AnyPath | Traversable]  # those that settings name

ROWS_PER_FILE = 50_000
ROW_GROUP_BYTES = 16 * 2**20
_REPORT = "_report"


@dataclass(frozen=True)
class Stage:
    name: str
    version: int  # raise it when the same settings and inputs would give other rows
    run: Callable[["Job"], int]  # writes the result, and returns its number of rows
    after: tuple[str, ...] = ()
    reads: str | None = None  # a kind of input
    named_files: Callable[[Settings], NamedFiles] = lambda _: ()
    other_settings: Callable[[Settings], dict[str, Any]] = lambda _: {}  # than its section's
    used: Callable[[Settings], bool] = lambda _: True
    intact: Callable[[Settings, Result], bool] = lambda _settings, _result: True


@dataclass(frozen=True)
class Job:
    stage: str
    spark: SparkSession
    settings: Settings
    files: Sequence[AnyPath]
    upstream: Mapping[str, Result]
    data: AnyPath
    tally: Tally = field(default_factory=Tally)
    details: dict[str, Any] = field(default_factory=dict)
    cited: Mapping[AnyPath, str] = field(default_factory=dict)  # the names of documents

    @property
    def partitions(self) -> int:
        return partitions(self.spark, self.settings.spark)

    @property
    def uploads(self) -> AnyPath:
        return self.data.parent / "_uploads"

    def table(self, stage: str) -> DataFrame:
        reader = self.spark.read.schema(from_arrow_schema(TABLES[stage]))
        reader = reader.options(recursiveFileLookup=True, __globPaths__=False)  # a name is no glob
        return reader.parquet(spark_path(self.upstream[stage].data))

    def read_files(
        self, read: Callable[[AnyPath, Tally], Iterable[Mapping[str, Any]]], schema: pa.Schema
    ) -> DataFrame:
        return self.read_named_files(lambda path, _, tally: read(path, tally), schema)

    def read_named_files(self, read: NamedReader, schema: pa.Schema) -> DataFrame:
        """The stage's input files, streamed through `read`. A task reads one, or a few of many."""
        files = [
            (self._for_workers(number, path), self.cited.get(path, path.name))
            for number, path in enumerate(self.files)
        ]
        numbers = self.spark.range(len(files), numPartitions=min(len(files), 8 * self.partitions))

        def read_numbered(row: Mapping[str, Any], tally: Tally) -> Iterable[Mapping[str, Any]]:
            path, name = files[row["id"]]
            return read(path, name, tally)

        return self.flat_map(numbers, read_numbered, schema)

    def _for_workers(self, number: int, path: AnyPath) -> AnyPath:
        """A cluster whose root is in S3 shares no disk, so a local file goes through the root."""
        local = str(self.spark.sparkContext.master).startswith("local")
        if local or isinstance(self.data, Path) or not isinstance(path, Path):
            return path
        copy_file(path, upload := self.uploads / str(number) / path.name)
        return upload

    def flat_map(self, frame: DataFrame, function: RowFunction, schema: pa.Schema) -> DataFrame:
        return self.map_partitions(
            frame,
            lambda rows, tally: (made for row in rows for made in function(row, tally)),
            schema,
        )

    def map_partitions(
        self, frame: DataFrame, function: PartitionFunction, schema: pa.Schema
    ) -> DataFrame:
        """Run `function` on each partition now, and add what it counted to the job's tally.

        A partition's counts travel with its rows, as one more row. Unlike an accumulator's,
        they stay exact when Spark runs a task twice.
        """
        wire = schema.append(pa.field(_REPORT, pa.binary()))
        reader, context = uuid4().hex, self.spark.sparkContext
        task = partial(_map_partition, function, wire, reader)
        mapped = frame.mapInArrow(task, from_arrow_schema(wire)).persist(StorageLevel.DISK_ONLY)
        context.setLocalProperty(_REPORT, reader)
        reports = mapped.where(F.col(_REPORT).isNotNull()).select(_REPORT).collect()
        context.setLocalProperty(_REPORT, "")
        for (report,) in reports:
            tally = pickle.loads(report)
            if isinstance(tally, UserError):
                raise tally
            self.tally.add(tally)
        return mapped.where(F.col(_REPORT).isNull()).select(*schema.names)

    def write(self, frame: DataFrame, order: str | Column, folder: str = "") -> int:
        """Write the stage's table. Its files and their order depend on the rows alone."""
        rows = frame.count()
        (
            frame.select(*TABLES[self.stage].names)
            .repartition(max(math.ceil(rows / ROWS_PER_FILE), 1), order)
            .sortWithinPartitions(order)
            .write.option("parquet.block.size", ROW_GROUP_BYTES)
            .parquet(spark_path(self.data / folder))
        )
        if (written := count_rows(self.data / folder)) != rows:
            raise OSError(
                f"{self.data} holds {written:,} of the {rows:,} rows that Spark wrote. On a "
                "cluster, --root must be in S3 or on a disk that every machine shares."
            )
        return rows


def _map_partition(
    function: PartitionFunction, wire: pa.Schema, reader: str, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    tally = Tally()
    report: Tally | UserError = tally
    rows = (row for batch in batches for row in batch.to_pylist())
    try:
        for chunk in chunked(function(rows, tally), ARROW_BATCH_ROWS):
            yield pa.RecordBatch.from_pylist(chunk, wire)
    except UserError as error:
        task = TaskContext.get()
        if not task or task.getLocalProperty(_REPORT) != reader:
            raise  # Spark is making a lost partition again, and nobody will read this report
        report = error  # raised here, it would reach the user inside a Java stack trace
    yield pa.RecordBatch.from_pylist([{_REPORT: pickle.dumps(report)}], wire)
