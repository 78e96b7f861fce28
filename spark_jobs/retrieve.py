"""Stage `retrieve`: each sample's best passages, with every distinct query run once."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TypedDict

import pyarrow as pa
from filelock import FileLock
from pyspark import SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rejoinder.config.data_settings import RetrieveSettings
from rejoinder.corpus.turns import turn_settings
from rejoinder.retrieve.compiled import CompiledIndex
from rejoinder.retrieve.queries import Analyzer, ScoredId, analyzer, best_hits, queries
from rejoinder.retrieve.server_index import ServerIndex, server_index
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, copy_folder
from rejoinder.store.root import Result
from rejoinder.store.schemas import HITS
from rejoinder.store.tables import chunked
from rejoinder.store.tally import Tally

QUERIES_PER_REQUEST = 100  # to a server
QUERIES_PER_PASS = 50_000  # through the embedded index, each of which reads most of it
HITS_PER_PASS = 300_000  # at most, since a pass holds them all

# A text is a target, or a post with any last turns, which many samples share.
_QUERIES = pa.schema({"text_id": pa.string(), "query": pa.string()})
_ANSWERS = pa.schema({"query": pa.string(), "hits": HITS})
_EVIDENCE = pa.schema({"text_id": pa.string(), "hits": HITS})


class _Text(TypedDict):
    text_id: str
    text: str


class _Query(TypedDict):
    text_id: str
    query: str


class _Answer(TypedDict):
    query: str
    hits: list[ScoredId]


def run(job: Job) -> int:
    settings = job.settings.retrieve
    samples = _with_query_text(job.table("samples"), settings, job.settings.turns.last)
    texts = samples.select("text_id", "text").repartition(job.partitions, "text_id").distinct()
    index = job.upstream["index"]
    ask = partial(_queries, settings=settings, terms=analyzer(index))
    asked = job.flat_map(texts, ask, _QUERIES)
    answers = job.map_partitions(
        asked.select("query").repartition(job.partitions, "query").distinct(),
        partial(
            _answers, index=server_index(job.settings, index) or index, limit=settings.per_query
        ),
        _ANSWERS,
    )
    found = (
        asked.join(answers, "query", "inner")
        .groupBy("text_id")
        .agg(F.flatten(F.collect_list("hits")).alias("hits"))
    )
    evidence = job.flat_map(
        found, lambda row, _: [row | {"hits": best_hits(row["hits"], settings.passages)}], _EVIDENCE
    )
    retrieved = samples.join(evidence, "text_id", "left")
    return job.write(retrieved.withColumn("hits", F.coalesce("hits", F.array())), "sample_id")


def _with_query_text(samples: DataFrame, settings: RetrieveSettings, turns: int) -> DataFrame:
    sources = {
        "train": settings.train_source,
        "validation": settings.validation_source,
        "test": "target" if settings.oracle else "post",
    }
    by_target = F.col("split").isin([split for split in sources if sources[split] == "target"])
    post = F.concat_ws("\n", "title", "post", F.slice(F.reverse("history.text"), 1, turns))
    post_id = F.col("context_id" if turns else "thread_id")
    return samples.select(
        "sample_id",
        "split",
        F.when(by_target, "target").otherwise("post").alias("query_source"),
        F.when(by_target, F.col("sample_id")).otherwise(post_id).alias("text_id"),
        F.when(by_target, F.col("target")).otherwise(post).alias("text"),
    )


def _queries(
    row: _Text, tally: Tally, settings: RetrieveSettings, terms: Analyzer
) -> Iterator[_Query]:
    found = queries(row["text"], settings, terms)
    tally.counted["texts_without_query"] += not found
    return ({"text_id": row["text_id"], "query": query} for query in found)


def _answers(
    rows: Iterable[Mapping[str, str]], tally: Tally, index: ServerIndex | Result, limit: int
) -> Iterator[_Answer]:
    for batch in chunked((row["query"] for row in rows), batch_size(index, limit)):
        opened = index if isinstance(index, ServerIndex) else _embedded(index.data, index.finished)
        tally.counted["queries"] += len(batch)
        for query, hits in zip(batch, opened.search_all(batch, limit), strict=True):
            yield {"query": query, "hits": hits}


def batch_size(index: object, limit: int) -> int:
    """How many queries to give an index at once."""
    if isinstance(index, ServerIndex):
        return QUERIES_PER_REQUEST
    return min(QUERIES_PER_PASS, max(HITS_PER_PASS // limit, 1))


@lru_cache(maxsize=1)
def _embedded(folder: AnyPath, built: str) -> CompiledIndex:
    """Opened once by each worker process, and downloaded once by each executor."""
    if isinstance(folder, Path):
        return CompiledIndex(folder)
    copy = Path(SparkFiles.getRootDirectory(), f"index-{text_id(f'{folder} {built}')}")
    with FileLock(copy.with_suffix(".lock")):
        if not copy.exists():
            copy_folder(folder, draft := copy.with_suffix(".draft"))
            draft.rename(copy)
    return CompiledIndex(copy)


STAGE = Stage("retrieve", 1, run, after=("samples", "index"), other_settings=turn_settings)
