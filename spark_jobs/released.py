"""Stage `examples` for Hua and Wang's released files, which need no stage before it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from rejoinder.config.files import locate
from rejoinder.config.settings import Settings
from rejoinder.corpus.released import post_examples
from rejoinder.errors import UserError
from rejoinder.sources.released import file_split, read_released
from rejoinder.spark_jobs import examples
from rejoinder.spark_jobs.job import Job
from rejoinder.store.schemas import EXAMPLES, SPLITS, Row
from rejoinder.store.tally import Tally, listing
from rejoinder.text.styles import StyleLabeller, load_styles

_TEXT = {"tokens": pa.string(), "phrases": pa.list_(pa.string())}
_LINES = pa.schema(
    {
        "thread_id": pa.string(),
        "post": pa.string(),
        "sentences": pa.list_(pa.struct(_TEXT | {"style": pa.string()})),
        "by_post": pa.list_(pa.struct(_TEXT)),
        "by_target": pa.list_(pa.struct(_TEXT)),
    }
)
_TEST_FILES = (
    "Give test.jsonl, which has the passages found by each post, and with it the replies: "
    "src/data/reference/arggen_test.jsonl of github.com/XinyuHua/textgen-emnlp19, or "
    "oracle_test.jsonl. To test on oracle_test.jsonl's own passages, which were found by the "
    "reply and so inflate the scores, set retrieve.oracle=true."
)
_ORACLE_FILES = "With retrieve.oracle=true, give oracle_test.jsonl."
_TRAINING_FILES = "Give train.jsonl and dev.jsonl, whose lines have a post, a reply and passages."


def run(job: Job) -> int:
    # The test split is first, as it is the one that users are likely to have half of.
    return sum(_write_split(job, split) for split in reversed(SPLITS))


def _write_split(job: Job, split: str) -> int:
    settings = job.settings
    files = [path for path in job.files if file_split(path) == split]
    if not files:
        raise _no_examples(split, settings, "no file is named for it")
    read = partial(read_released, max_malformed=settings.inputs.max_malformed_share)
    lines = replace(job, files=files).read_files(read, _LINES)
    by_post = lines.repartition(job.partitions, "thread_id").sortWithinPartitions("thread_id")
    styles = load_styles(locate("style", settings.examples.styles))
    build = partial(_examples, split=split, settings=settings, styles=styles)
    made = job.map_partitions(by_post, build, EXAMPLES)
    if not job.tally.counted[f"{split}_examples"]:
        raise _no_examples(split, settings, f"dropped: {listing(job.tally.dropped) or 'nothing'}")
    return examples.write_split(job, made, split)


def _examples(
    lines: Iterable[Row], tally: Tally, split: str, settings: Settings, styles: StyleLabeller
) -> Iterator[Row]:
    oracle, bank_size = settings.retrieve.oracle, settings.examples.bank_size
    for _, of_post in groupby(lines, itemgetter("thread_id")):
        for example in post_examples(list(of_post), tally, split, oracle, bank_size, styles):
            examples.count_example(example, tally)
            yield example


def _no_examples(split: str, settings: Settings, cause: str) -> UserError:
    for_test = _ORACLE_FILES if settings.retrieve.oracle else _TEST_FILES
    advice = for_test if split == "test" else _TRAINING_FILES
    return UserError(f"The released files give no {split} split: {cause}. {advice}")


STAGE = replace(examples.STAGE, version=1, run=run, after=(), reads="debates")
