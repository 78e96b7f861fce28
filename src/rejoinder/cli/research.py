"""The commands `export`, `import` and `sweep`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rejoinder.cli.options import (
    DEFAULT_ROOT,
    Assignments,
    Config,
    Devices,
    Preset,
    RootFolder,
    with_devices,
)
from rejoinder.errors import UserError, unknown


def export(
    to: Annotated[str, Option(metavar="FOLDER", help="A new local folder.")],
    split: Annotated[
        str | None, Argument(help="train, validation or test. By default, all.")
    ] = None,
    form: Annotated[
        Literal["parquet", "chat"],
        Option("--format", case_sensitive=False, help="chat is JSON lines of messages."),
    ] = "parquet",
    root: RootFolder = DEFAULT_ROOT,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write the samples as a dataset: clean text, with history and evidence."""
    from rejoinder.context import continuing
    from rejoinder.evaluate.export import export as write
    from rejoinder.progress import say
    from rejoinder.staleness import prepared
    from rejoinder.store.schemas import SPLITS
    from rejoinder.workflow import data_notice

    if "://" in to:  # As a path, s3://bucket would make a folder named "s3:".
        raise UserError("--to takes a local folder. Export to one, and upload that.")
    if split and split.lower() not in SPLITS:
        raise unknown("split", split, SPLITS)
    context = continuing(root, None, config, assignments)
    examples = prepared(context, "examples")
    filled = [name for name in SPLITS if examples.counted.get(f"{name}_examples")]
    splits, notice = [split.lower()] if split else filled, data_notice(context, examples)
    for name, size in write(context.root, examples, splits, Path(to), form, notice).items():
        say(f"{name}: {size:,} samples.")
    print(to)


def import_replies(
    name: Annotated[str, Argument(help="What to call the system.")],
    file: Annotated[Path, Argument(help='JSON lines or a table of {"id", "text"}.')],
    seed: Annotated[
        int | None, Option(metavar="N", help="It is one of several, which `compare` averages.")
    ] = None,
    root: RootFolder = DEFAULT_ROOT,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Make a system of replies to the test split that were written elsewhere, and score it."""
    from rejoinder.cli.summary import print_scores
    from rejoinder.context import continuing
    from rejoinder.sweep import import_system

    print_scores(import_system(continuing(root, None, config, assignments), name, file, seed))


def sweep(
    systems: Annotated[list[str] | None, Argument(help="By default, run.systems.")] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="A setting's values; repeatable.")
    ] = None,
    seeds: Annotated[
        str | None, Option(metavar="N|A,B", help="Of training: 1 to N, or those listed.")
    ] = None,
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    devices: Devices = None,
) -> None:
    """Train, generate and score for each combination of settings and seeds."""
    from rejoinder.cli.summary import print_scores
    from rejoinder.config.grid import parse_grid, trials
    from rejoinder.context import continuing
    from rejoinder.store.schemas import DATA_SECTIONS
    from rejoinder.sweep import sweep as run

    axes, shared = parse_grid(grid or [], seeds), with_devices(assignments, devices)
    contexts = [continuing(root, preset, config, [*shared, *own]) for own in trials(axes)]
    if fixed := [key for key in axes if key.partition(".")[0] in DATA_SECTIONS]:
        raise UserError(
            f"{fixed[0]} changes the data, which a sweep leaves as it is. Prepare a root for each "
            "value, and give `rejoinder compare` each --root."
        )
    report, failed, mlflow = run(contexts, systems or [], list(axes))
    if report:
        print_scores(report)
        print(f"`rejoinder compare` has every score, with intervals.\nMLflow: {mlflow}")
    if failed:
        raise UserError(f"{len(failed)} of {len(contexts)} trials failed: {'; '.join(failed)}.")
