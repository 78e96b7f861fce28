"""Stage `threads`: debates in, one clean tree for each post out."""

from functools import partial

from pyspark.sql import functions as F

from rejoinder.config.settings import Settings
from rejoinder.corpus.threads import build_thread
from rejoinder.errors import UserError
from rejoinder.sources.debates import DEBATE_RECORDS, read_debates
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.schemas import THREADS
from rejoinder.store.tally import listing


def run(job: Job) -> int:
    settings = job.settings.threads
    read = partial(
        read_debates,
        subreddit=settings.subreddit,
        max_malformed=job.settings.inputs.max_malformed_share,
        columns=settings.column_names,
    )
    grouped = (
        job.read_files(read, DEBATE_RECORDS)
        .repartition(job.partitions, "thread_id")
        .groupBy("thread_id")
        .agg(F.collect_list(F.struct(*DEBATE_RECORDS.names)).alias("records"))
    )
    bots = {bot.lower() for bot in settings.bots}
    threads = job.flat_map(
        grouped, lambda group, tally: build_thread(group["records"], tally, bots), THREADS
    )
    if threads.isEmpty():
        raise UserError(
            f"--debates holds no post (dropped: {listing(job.tally.dropped) or 'nothing'}). "
            "Give the submissions as well as the comments, and check threads.subreddit. "
            "In a table of your own, a post's parent_id is empty."
            + "".join(f" {warning}" for warning in job.tally.warnings[:1])
        )
    return job.write(threads, "thread_id")


def _quote_places(settings: Settings) -> dict[str, bool]:
    """An earlier table lacks that column, and is made again only for settings that read it."""
    samples = settings.samples
    needed = samples.quoted_line == "keep" or samples.unopposed_targets == "drop"
    return {"threads.quote_places": True} if needed else {}


STAGE = Stage("threads", 1, run, reads="debates", other_settings=_quote_places)
