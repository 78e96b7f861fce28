"""Stage `passages`: articles in, distinct passages out.

`retrieve/indexing/distinct.py` chooses among copies by the same rules, without Spark.
"""

from collections.abc import Iterator
from functools import partial
from typing import TypedDict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from rejoinder.config.data_settings import PassageSettings
from rejoinder.corpus.passages import article_passages, is_short, no_passage_error
from rejoinder.corpus.sketches import BANDS, SKETCH_SIZE, sketch
from rejoinder.retrieve.indexing.stages import VERSIONS, file_articles, skipped_details
from rejoinder.sources.urls import is_web_url
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.schemas import ARTICLES, PASSAGES, ArticleRow
from rejoinder.store.tally import Tally

_SKETCHES = pa.schema(
    {
        "article_id": pa.string(),
        "unlinked": pa.bool_(),
        "length": pa.int32(),
        "sketch": pa.list_(pa.int32()),
    }
)


class _Sketch(TypedDict):
    article_id: str
    unlinked: bool
    length: int
    sketch: NDArray[np.int32]


def run(job: Job) -> int:
    settings = job.settings.passages
    read = partial(file_articles, settings=job.settings, strict=True)
    articles = _each_once(job, job.read_named_files(read, ARTICLES), "article")
    job.details.update(skipped_details(job.tally))
    if settings.near_duplicate < 1:
        copies = near_copies(job, articles).select("article_id").distinct().cache()
        job.tally.dropped["near_duplicate_article"] = copies.count()
        articles = articles.join(copies, "article_id", "left_anti")
    cut = partial(article_passages, settings=settings)
    passages = job.flat_map(articles, cut, PASSAGES)
    if passages.isEmpty():
        raise no_passage_error(job.tally)
    return job.write(_each_once(job, passages, "passage"), "passage_id")


def _each_once(job: Job, texts: DataFrame, kind: str) -> DataFrame:
    """Of the copies of a text, keep the one whose URL sorts first, and prefer one on the web."""
    key = f"{kind}_id"
    rest = [name for name in texts.columns if name not in (key, "url", "text")]
    distinct = (
        texts.repartition(job.partitions, key)
        .groupBy(key)
        .agg(
            F.min(
                F.struct(~F.col("url").ilike("http%://%"), F.col("url") == "", "url", "text", *rest)
            ).alias("first")
        )
        .select(key, "first.url", "first.text", *(f"first.{name}" for name in rest))
    )
    job.tally.dropped[f"duplicate_{kind}"] = texts.count() - texts.select(key).distinct().count()
    return distinct


def near_copies(job: Job, articles: DataFrame) -> DataFrame:
    """Pairs of an `article_id` and a like one that is `preferred`: on the web, or else longer.

    In each band, an article is compared only with the most preferred of those that agree with
    it there. So it has at most BANDS comparisons, however many copies there are.
    """
    settings = job.settings.passages
    sketches = job.flat_map(articles, partial(_sketch, settings=settings), _SKETCHES)
    width = SKETCH_SIZE // BANDS
    bands = [F.xxhash64(F.lit(n), F.slice("sketch", n * width + 1, width)) for n in range(BANDS)]
    band = Window.partitionBy("band").orderBy("unlinked", F.desc("length"), "article_id")
    pairs = (
        sketches.select("article_id", "unlinked", "length", F.explode(F.array(bands)).alias("band"))
        .select("article_id", F.first("article_id").over(band).alias("preferred"))
        .where(F.col("article_id") != F.col("preferred"))
        .distinct()
    )
    others = sketches.select(F.col("article_id").alias("preferred"), F.col("sketch").alias("other"))
    agreeing = F.size(F.filter(F.zip_with("sketch", "other", lambda a, b: a == b), lambda x: x))
    return (
        pairs.join(sketches, "article_id", "inner")
        .join(others, "preferred", "inner")
        .where(agreeing >= settings.near_duplicate * SKETCH_SIZE)
        .select("article_id", "preferred")
    )


def _sketch(article: ArticleRow, _: Tally, settings: PassageSettings) -> Iterator[_Sketch]:
    """None for an article too short to be kept, which must not displace another."""
    text = article["text"]
    if not is_short(article, settings):
        yield {
            "article_id": article["article_id"],
            "unlinked": not is_web_url(article["url"]),
            "length": len(text),
            "sketch": sketch(text),
        }


STAGE = Stage("passages", VERSIONS["passages"], run, reads="news")
