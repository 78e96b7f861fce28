"""Seconds for a reply, to the first debates of a root's test split."""

import statistics
import time
from contextlib import suppress
from itertools import islice

from rejoinder.context import inspecting
from rejoinder.corpus.opinions import turns_of
from rejoinder.reply import DeclinedError, Replier
from rejoinder.store.tables import read_rows


def main(root: str, count: int) -> None:
    samples = read_rows(inspecting(root, None, None).require("samples", "prepare").data)
    by_thread = {row["thread_id"]: row for row in samples if row["split"] == "test"}
    debates = [
        (f"{row['title']}\n\n{row['post']}", turns_of(row["history"]))
        for row in islice(by_thread.values(), count)
    ]
    replier = Replier(root)
    for system in (name for name in replier.systems if name != "writer"):  # it has its own bench
        seconds = []
        for debate in debates:
            started = time.perf_counter()
            with suppress(DeclinedError):
                replier.reply(*debate, system=system)
            seconds.append(time.perf_counter() - started)
        first, *warm = seconds
        print(
            f"{system:<14} first {first:.2f} s; then median {statistics.median(warm):.3f} s, "
            f"slowest {max(warm):.3f} s"
        )
