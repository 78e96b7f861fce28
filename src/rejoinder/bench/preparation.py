"""`bench prepare`: each Spark stage's time and memory, on the inputs and on many times as much."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rejoinder.bench.copies import multiplied
from rejoinder.bench.watching import watched
from rejoinder.config.inputs import Inputs
from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.progress import say
from rejoinder.sources.paths import expand
from rejoinder.spark_jobs import released
from rejoinder.spark_jobs.pipeline import Pipeline
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import content_id
from rejoinder.store.root import Result, Root

KINDS = ("debates", "news", "abstracts")  # of input, that can be multiplied


def bench_preparation(
    inputs: Inputs, settings: Settings, options: Sequence[str], last: str, times: int
) -> list[dict[str, Any]]:
    """The figures of each run. `options` give `settings` to the `prepare` command that is timed."""
    with TemporaryDirectory(prefix="rejoinder-bench-") as temporary:
        larger = dict.fromkeys(KINDS, times) if times > 1 else {}
        _planned(inputs, settings, last, larger, folder := Path(temporary))  # to refuse at once
        return [
            {"times": size} | bench_size(inputs, settings, options, last, each, folder)
            for size, each in {1: {}, times: larger}.items()
        ]


def bench_size(
    inputs: Inputs,
    settings: Settings,
    options: Sequence[str],
    last: str,
    times: Mapping[str, int],
    folder: Path,
) -> dict[str, Any]:
    """One run, with each kind of input so many times as large. It goes on from one like it."""
    stages, times = _planned(inputs, settings, last, times, folder)
    files = [content_id(path) for kind in times for path in expand(kind, inputs.patterns(kind))]
    folder /= f"run-{fingerprint(vars(inputs), files, dict(times), flatten(settings))}"
    if times:
        say("Writing copies of the inputs.")
        inputs = multiplied(inputs, times, settings, folder)
    root = Root(folder / "root")
    given = [f"--{kind}={path}" for kind, paths in vars(inputs).items() for path in paths or ()]
    use = watched(root, stages, [*given, *options], folder / "use.json")
    results = {stage: root.require(stage, "prepare") for stage in stages}
    return _rates(results) | {
        "stages": {
            stage: {
                "rows": result.rows,
                "seconds": result.seconds,
                "rows_per_s": result.rows / _seconds(result),
                **use[stage],
            }
            for stage, result in results.items()
        }
    }


def _planned(
    inputs: Inputs, settings: Settings, last: str, times: Mapping[str, int], folder: Path
) -> tuple[list[str], dict[str, int]]:
    """The stages, and the times of those kinds that they read."""
    stages = Pipeline(Root(folder), inputs, settings, last).stages
    if times and released.STAGE in stages:
        raise UserError("Released examples cannot be multiplied. Give --times 1.")
    read = [stage.reads for stage in stages]
    used = {kind: count for kind, count in times.items() if kind in read and inputs.patterns(kind)}
    return [stage.name for stage in stages], used


def _rates(results: Mapping[str, Result]) -> dict[str, float]:
    """A raw sample is a paragraph of a comment, before the filters."""
    work: dict[str, tuple[int, tuple[str, ...]]] = {}
    if samples := results.get("samples"):
        raw = samples.rows + sum(samples.dropped.values())
        work["raw_samples"] = raw, ("threads", "domain", "samples")
    if index := results.get("index"):
        work["passages"] = index.rows, ("passages", "tagger", "phrases", "index")
    if retrieve := results.get("retrieve"):
        work["queries"] = retrieve.counted.get("queries", 0), ("retrieve",)
    figures: dict[str, float] = {}
    for name, (count, stages) in work.items():
        seconds = _seconds(*(results[stage] for stage in stages if stage in results))
        figures |= {name: count, f"{name}_per_s": count / seconds}
    return figures


def _seconds(*results: Result) -> float:
    return sum(result.seconds for result in results) or 0.1  # a manifest has tenths
