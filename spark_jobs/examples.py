"""Stage `examples`: the one table that every system trains on and is tested with."""

from collections.abc import Iterator
from functools import partial
from importlib.resources.abc import Traversable
from typing import cast

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rejoinder.config.files import locate
from rejoinder.config.settings import Settings
from rejoinder.corpus.examples import build_example, debate_of
from rejoinder.corpus.subject import LIGHT_NOUNS
from rejoinder.corpus.turns import turn_phrases, turn_settings
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.rows import Sample
from rejoinder.store.schemas import EXAMPLES, SPLITS, Row
from rejoinder.store.tally import Tally
from rejoinder.text.styles import StyleLabeller, load_styles


def run(job: Job) -> int:
    settings = job.settings
    retrieved = job.table("retrieve")
    passages = (
        retrieved.select("sample_id", F.posexplode("hits.passage_id").alias("rank", "passage_id"))
        .join(job.table("phrases"), "passage_id", "inner")
        .repartition(job.partitions, "sample_id")
        .groupBy("sample_id")
        .agg(F.collect_list(F.struct("rank", "passage_id", "tokens", "phrases")).alias("passages"))
    )
    samples = (
        job.table("samples")
        .join(retrieved.select("sample_id", "query_source"), "sample_id", "inner")
        .join(passages, "sample_id", "left")
    )
    styles = load_styles(locate("style", settings.examples.styles))
    examples = job.flat_map(samples, partial(_example, settings=settings, styles=styles), EXAMPLES)
    return sum(write_split(job, examples, split) for split in SPLITS)


def write_split(job: Job, examples: DataFrame, split: str) -> int:
    # In hash order, any run of rows is a random sample, so a trainer can shuffle as it streams.
    return job.write(examples.where(F.col("split") == split), F.xxhash64("sample_id"), split)


def _example(row: Row, tally: Tally, settings: Settings, styles: StyleLabeller) -> Iterator[Row]:
    sample = cast(Sample, row)
    passages = sorted(row["passages"] or [], key=lambda passage: passage["rank"])
    spoken = turn_phrases(debate_of(sample), settings)
    made = build_example(sample, passages, settings.examples, styles, spoken, settings.phrases)
    example: Row = {**made}
    count_example(example, tally)
    yield example


def count_example(example: Row, tally: Tally) -> None:
    tally.counted[f"{example['split']}_examples"] += 1
    tally.counted[f"{example['split']}_empty_banks"] += not example["bank"]
    tally.counted.update(f"{sentence['style']}_sentences" for sentence in example["sentences"])


def _word_lists(settings: Settings) -> list[Traversable]:
    own = settings.examples
    reads_nouns = own.bank == "subject" or own.selection == "closest"
    return [locate("style", own.styles), *[LIGHT_NOUNS] * reads_nouns]


STAGE = Stage(
    "examples",
    1,
    run,
    after=("samples", "phrases", "retrieve"),
    named_files=_word_lists,
    other_settings=turn_settings,
)
