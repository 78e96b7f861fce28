"""The commands under `bench`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from rejoinder.cli.bench_parts import parts
from rejoinder.cli.options import (
    Abstracts,
    AsJson,
    Assignments,
    Config,
    Debates,
    Devices,
    News,
    Preset,
    Vectors,
    with_devices,
)
from rejoinder.config.inputs import Inputs

if TYPE_CHECKING:
    from rejoinder.config.settings import Settings

bench = Typer(help="Measure speed and accuracy.", no_args_is_help=True, rich_markup_mode=None)
bench.add_typer(parts)

Sizes = Annotated[str, Option(metavar="smoke|default|thesis", help="The model's sizes.")]
Times = Annotated[int, Option(min=1, max=500, help="That input's size, with its copies.")]


@bench.command()
def prepare(
    stage: Annotated[str, Argument(help="The last stage to run.")] = "vocabulary",
    debates: Debates = None,
    news: News = None,
    abstracts: Abstracts = None,
    vectors: Vectors = None,
    times: Annotated[int, Option(min=1, max=32, help="The size of a second run; 1 for none.")] = 10,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Time each Spark stage on the inputs, then with varied copies added. Works in TMPDIR."""
    from rejoinder.bench.preparation import bench_preparation

    inputs = Inputs(debates, news, abstracts, vectors)
    settings, options = _chosen(inputs, preset, config, assignments)
    _print_runs(bench_preparation(inputs, settings, options, stage.lower(), times), as_json)


@bench.command()
def full_size(
    folder: Annotated[Path, Argument(help="For the copies and the root. A run goes on from it.")],
    debates: Debates = None,
    news: News = None,
    abstracts: Abstracts = None,
    vectors: Vectors = None,
    debates_times: Times = 1,
    news_times: Times = 1,
    abstracts_times: Times = 1,
    stage: Annotated[str, Option(help="The last stage to run.")] = "vocabulary",
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Run each Spark stage once, on inputs that are each made so many times as large."""
    from rejoinder.bench.preparation import bench_size

    inputs = Inputs(debates, news, abstracts, vectors)
    settings, options = _chosen(inputs, preset, config, assignments)
    times = {"debates": debates_times, "news": news_times, "abstracts": abstracts_times}
    larger = {kind: count for kind, count in times.items() if count > 1}
    run = bench_size(inputs, settings, options, stage.lower(), larger, folder)
    _print_runs([{"times": max(times.values())} | run], as_json)


@bench.command()
def train(
    seconds: Annotated[float, Option(min=0, help="To time each path for.")] = 60,
    devices: Devices = None,
    preset: Sizes = "thesis",
    config: Config = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Time training beside the same equations written the usual way, and the matmul peak."""
    from rejoinder.bench.training import bench_training
    from rejoinder.config.load import load_settings

    settings = load_settings(preset, config, with_devices(assignments, devices))
    _print(bench_training(settings, seconds), as_json)


@bench.command()
def generate(
    inputs: Annotated[int, Option(min=1, help="To decode each way.")] = 64,
    preset: Sizes = "thesis",
    config: Config = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Time beam search beside one list of hypotheses for each input, and compare the outputs."""
    from rejoinder.bench.generation import bench_generation
    from rejoinder.config.load import load_settings

    _print(bench_generation(load_settings(preset, config, assignments or ()), inputs), as_json)


def _chosen(
    inputs: Inputs, preset: Preset, config: Config, assignments: Assignments
) -> tuple["Settings", list[str]]:
    """The settings, and the options that give `prepare` the same."""
    from rejoinder.config.load import load_settings

    preset = preset or ("smoke" if inputs.is_demo else "default")
    options = [f"--preset={preset}", *(f"--set={assignment}" for assignment in assignments or ())]
    options += [f"--config={config}"] if config else []
    return load_settings(preset, config, assignments or ()), options


def _print_runs(runs: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"runs": runs}))
        return
    for run in runs:
        print(
            f"{'x' + str(run['times']):<12}{'rows':>12}{'seconds':>10}{'rows/s':>10}    GB  growth"
            f"{'CPU s':>9}"
        )
        for name, stage in run["stages"].items():
            growth = stage["seconds"] / (runs[0]["stages"][name]["seconds"] or 0.1)
            print(
                f"{name:<12}{stage['rows']:>12,}{stage['seconds']:>10,.1f}"
                f"{stage['rows_per_s']:>10,.0f}{stage['memory_gb']:>6.1f}{growth:>8.1f}"
                f"{stage['cpu_seconds']:>9,.0f}"
            )
        _print({name: round(run[name]) for name in run if name not in ("times", "stages")}, False)
        print()


def _print(figures: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        shown = f"{value:,.{3 if value < 1 else 2}f}" if isinstance(value, float) else value
        print(f"{name:<24}{shown}")
