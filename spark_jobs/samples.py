"""Stage `samples`: every paragraph that passes the filters, with its post and history."""

from functools import partial

from rejoinder.config.settings import Settings
from rejoinder.corpus.opposition import CUES
from rejoinder.corpus.samples import FILTERS, TOXIC_WORD, thread_samples
from rejoinder.errors import UserError
from rejoinder.sources.lexicons import load_toxic_list, toxic_list_path
from rejoinder.spark_jobs.job import Job, NamedFiles, Stage
from rejoinder.store.schemas import SAMPLES
from rejoinder.store.tally import Tally, listing

TOXIC_WARNING_SHARE = 0.25


def run(job: Job) -> int:
    settings = job.settings.samples
    verdicts = job.table("domain").select("thread_id", "in_domain")
    threads = job.table("threads").repartition(job.partitions, "thread_id")
    job.tally.dropped.update(dict.fromkeys(FILTERS, 0))
    samples = job.flat_map(
        threads.join(verdicts, "thread_id", "inner"),
        partial(thread_samples, settings=settings, toxic=load_toxic_list(settings)),
        SAMPLES,
    )
    if samples.isEmpty():
        raise _emptied(job.tally)
    rows = job.write(samples, "sample_id")
    later = job.tally.dropped["insulting_target"] + job.tally.dropped["unopposed_target"]
    _warn_of_toxic_list(job.tally, rows + later)
    return rows


def _emptied(tally: Tally) -> UserError:
    active = [name for name in FILTERS if tally.dropped[name]]
    if not active:
        return UserError("--debates holds posts, but no comment on any. Give the comments too.")
    last = active[-1]
    return UserError(
        f"No sample is left: the filter {last} dropped the last {tally.dropped[last]:,} "
        f"({FILTERS[last]}). Paragraphs dropped, in order: {listing(tally.dropped)}."
    )


def _warn_of_toxic_list(tally: Tally, kept: int) -> None:
    dropped = tally.dropped["toxic_post"] + tally.dropped["toxic_target"]
    if dropped > TOXIC_WARNING_SHARE * (dropped + kept):
        commonest = next(n for n, _ in tally.counted.most_common() if n.startswith(TOXIC_WORD))
        tally.warn(
            f"The toxic list dropped {dropped:,} paragraphs and passed {kept:,}. Its commonest "
            f"match was '{commonest.removeprefix(TOXIC_WORD)}'; see samples.toxic_allowed."
        )


def _word_lists(settings: Settings) -> NamedFiles:
    samples = settings.samples
    reads_cues = "drop" in (samples.insulting_targets, samples.unopposed_targets)
    return [toxic_list_path(samples), *[CUES] * reads_cues]


STAGE = Stage("samples", 1, run, after=("threads", "domain"), named_files=_word_lists)
