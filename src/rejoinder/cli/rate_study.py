"""From the options of `rate` to a study, and from its results to the terminal."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from rejoinder.config.systems import load_system
from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import (
    ASPECTS,
    HUMAN,
    Study,
    has_study,
    load_study,
    save_study,
    study_folder,
)
from rejoinder.evaluate.study.raters import similar_names
from rejoinder.evaluate.study.ratings import rater_name
from rejoinder.evaluate.study.results import RatingsTable, StudyResults
from rejoinder.progress import say, warn
from rejoinder.staleness import up_to_date
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Result, Root

THREADS = 43
SEED = 1
SHOWN_PAIRS = 5


def open_study(
    root: Root, name: str, systems: Sequence[str] | None, threads: int | None, seed: int | None
) -> tuple[AnyPath, Study]:
    """The study of this name, drawn now if it is new."""
    folder = study_folder(root, name)
    generated = root.names("outputs")  # a system from a user's file is known only to the root
    named = [
        system.lower() if system.lower() in generated else load_system(system).name
        for system in systems or ()
        if system.lower() != HUMAN
    ]
    if not has_study(folder):
        save_study(folder, _draw(root, named, threads or THREADS, SEED if seed is None else seed))
    study = load_study(folder)
    described = f"{len(study.threads)} threads; {', '.join([HUMAN, *study.outputs])}"
    if (
        (named and set(named) != study.outputs.keys())
        or threads not in (None, study.wanted_threads)
        or seed not in (None, study.seed)
    ):
        raise UserError(
            f"Study '{name}' is already drawn ({described}; seed {study.seed}). Leave out "
            "--system, --threads and --seed to go on with it, or name a new one with --study."
        )
    say(f"Study '{name}': {described}.")
    for system, used in study.outputs.items():
        if (now := root.current(f"outputs/{system}")) and now.fingerprint != used:
            warn(f"{system} has newer replies. This study keeps its own; a new --study takes them.")
    return folder, study


def _draw(root: Root, named: Sequence[str], threads: int, seed: int) -> Study:
    examples = root.require("examples", "prepare")
    outputs = _outputs(root, examples, named)
    from rejoinder.evaluate.study.sampling import draw_study

    study = draw_study(root, examples, outputs, threads, seed)
    if len(study.threads) < threads:
        warn(f"The test split has only {len(study.threads)} threads, so the study takes them all.")
    return study


def _outputs(root: Root, examples: Result, named: Sequence[str]) -> dict[str, Result]:
    """An oracle joins only if it is named. So does a fixed reply, which raters would know."""
    from rejoinder.evaluate.replies import read_description

    outputs = {}
    for name in named or root.names("outputs"):
        if result := up_to_date(root, f"outputs/{name}", examples):
            if named or read_description(result).rated:
                outputs[name] = result
        elif named:
            raise UserError(f"{name} has no up-to-date replies. Run `rejoinder generate {name}`.")
    if not outputs:
        raise UserError("No system has up-to-date replies to rate. Run `rejoinder generate` first.")
    return outputs


def checked_rater(typed: str, option: str = "--rater") -> str:
    try:
        return rater_name(typed)
    except ValueError as error:
        raise UserError(f"{option} {typed!r}: {error}.") from error


def print_results(results: StudyResults) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    before, after = results["before"], results["after"]
    console.print(
        f"Raters: {len(results['raters'])}. Threads rated: {before['threads']} of "
        f"{results['threads']}. Scores run from 1 to 5, and alpha is {results['level']}."
    )
    _print_raters(console, results["raters"])
    console.print("\nAll rated threads:", _table(before))
    console.print(
        f"Without the threads whose alpha is under {results['min_alpha']:g} "
        f"({before['threads'] - after['threads']} dropped, {after['threads']} kept):",
        _table(after),
    )
    if undefined := sum(value is None for value in results["thread_alpha"].values()):
        console.print(f"Kept without an alpha, for want of two raters or two scores: {undefined}.")
    if stray := results["stray_ratings"]:
        console.print(f"Left out, as this study does not have their replies: {stray:,} ratings.")
    if results["oracle"]:
        console.print("ORACLE: the systems' evidence was retrieved with the human reply.")


def _print_raters(console: Console, raters: Mapping[str, int]) -> None:
    counts = ", ".join(f"{name} ({count:,})" for name, count in raters.items())
    console.print(f"Ratings by each: {counts}.")
    pairs = [f"{a} and {b}" for a in raters for b in similar_names(a, raters) if a < b]
    if pairs:
        console.print(
            f"Names that are alike: {'; '.join(pairs[:SHOWN_PAIRS])}. If two are one person, "
            "`rejoinder rate merge` joins them."
        )


def _table(part: RatingsTable) -> Table:
    def cells(values: Mapping[str, float | None]) -> list[str]:
        return ["-" if values[aspect] is None else f"{values[aspect]:.3f}" for aspect in ASPECTS]

    table = Table("System", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in [*ASPECTS, "ratings"]:
        table.add_column(heading.capitalize(), justify="right", no_wrap=True)
    for system, means in part["systems"].items():
        table.add_row(system, *cells(means), f"{means['ratings']:,}")
    table.add_section()
    table.add_row("Alpha", *cells(part["alpha"]))
    return table
