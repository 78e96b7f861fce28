"""Stage `phrases`: each passage, tokenised and chunked once."""

import pyarrow as pa
from pyspark.sql import DataFrame

from rejoinder.corpus.phrases import sentence_words, with_phrases, with_tagged_phrases
from rejoinder.retrieve.indexing.stages import VERSIONS
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.schemas import PASSAGES, PHRASES

_SPLIT = PASSAGES.append(pa.field("sentences", pa.list_(pa.list_(pa.string()))))


def run(job: Job) -> int:
    settings = job.settings.phrases
    passages = job.table("passages").repartition(job.partitions, "passage_id")
    if "tagger" in job.upstream:
        chunked = _by_spark_nlp(job, passages)
    else:
        chunked = job.flat_map(passages, lambda row, _: [with_phrases(row, settings)], PHRASES)
    return job.write(chunked, "passage_id")


def _by_spark_nlp(job: Job, passages: DataFrame) -> DataFrame:
    from rejoinder.spark_jobs.perceptron import with_tags

    settings = job.settings.phrases
    split = job.flat_map(
        passages, lambda row, _: [row | {"sentences": sentence_words(row["text"])}], _SPLIT
    )
    return job.flat_map(
        with_tags(split, job.upstream["tagger"].data),
        lambda row, _: [with_tagged_phrases(row, row["sentences"], row["tags"], settings)],
        PHRASES,
    )


STAGE = Stage("phrases", VERSIONS["phrases"], run, after=("passages", "tagger"))
