"""The command `compare`. It imports what it needs when it runs, so that --help is instant."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rejoinder.cli.options import DEFAULT_ROOT, Assignments, Config
from rejoinder.errors import UserError
from rejoinder.progress import say, warn

if TYPE_CHECKING:
    from rejoinder.context import Context
    from rejoinder.evaluate.compare.comparison import Report
    from rejoinder.evaluate.compare.scorecard import Scorecard
    from rejoinder.tracking.scored_runs import Logged

Format = Literal["terminal", "markdown", "latex", "csv", "html", "json"]

_SUFFIXES: dict[str, Format] = {
    ".txt": "terminal",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".html": "html",
    ".json": "json",
}


def compare(
    runs: Annotated[
        list[str] | None,
        Argument(help="Systems or MLflow run ids. By default, the latest run or sweep of each."),
    ] = None,
    roots: Annotated[
        list[str] | None, Option("--root", metavar="URI", help="Whose runs; repeatable.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="What to test against; by default run.baseline.")
    ] = None,
    form: Annotated[
        Format | None,
        Option("--format", case_sensitive=False, help="By default, as --output's name ends."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="By default, stdout.")] = None,
    examples: Annotated[bool, Option("--examples", help="Replies in place of scores.")] = False,
    listed: Annotated[bool, Option("--list", help="List the scored runs and their ids.")] = False,
    mean: Annotated[
        bool | None,
        Option("--mean/--no-mean", help="Average over seeds. By default, within each sweep."),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Put MLflow runs side by side, with intervals and p-values."""
    from rejoinder.context import continuing
    from rejoinder.tracking.scored_runs import scored_runs
    from rejoinder.tracking.tracker import Tracker

    if listed and (runs or baseline or form or output or examples):
        raise UserError("--list prints every scored run. Give it alone, or with --root.")
    form = form or _format_of(output)
    contexts = [continuing(root, None, config, assignments) for root in roots or [DEFAULT_ROOT]]
    trackers = [Tracker(c.root.path, c.settings.services.mlflow_url) for c in contexts]
    known = scored_runs(trackers)
    if listed:
        _print_runs(known)
        return
    report = _report(known, runs or [], baseline, contexts[0], mean)
    if output or form != "terminal":
        for warning in report["warnings"]:
            warn(warning)
    if not output:
        sys.stdout.write(_text(report, form, examples, sys.stdout.isatty()))
        return
    try:
        output.write_text(_text(report, form, examples, False), encoding="utf-8", newline="")
    except OSError as error:
        raise UserError(f"Cannot write {output}: {error.strerror}.") from error
    say(f"Wrote {output}")


def _format_of(output: Path | None) -> Format:
    if output and output.suffix.lower() not in _SUFFIXES:
        raise UserError(f"Give --format, or end --output with one of {', '.join(_SUFFIXES)}.")
    return _SUFFIXES[output.suffix.lower()] if output else "terminal"


def _print_runs(runs: Sequence["Logged"]) -> None:
    from rejoinder.evaluate.compare.labels import SHORT_ID, assignments, differing

    cards = {run.run_id: run.outline for run in runs}.values()
    names = {card.name for card in cards}
    varied = {name: differing(c.settings for c in cards if c.name == name) for name in names}
    for card in cards:
        sweep = [f"in sweep {card.sweep[:SHORT_ID]}"] if card.sweep else []
        when = f"{card.scored[:16].replace('T', ' ')} UTC"
        settings = assignments(card.settings, varied[card.name])
        print(card.run_id, when, f"data {card.data}", card.name, *settings, *sweep, sep="  ")


def _report(
    known: Sequence["Logged"],
    wanted: Sequence[str],
    baseline: str | None,
    context: "Context",
    mean: bool | None,
) -> "Report":
    from rejoinder.config.systems import system_name
    from rejoinder.evaluate.compare.comparison import compare
    from rejoinder.evaluate.compare.labels import labelled
    from rejoinder.evaluate.compare.seeds import averaged
    from rejoinder.staleness import baseline_name
    from rejoinder.tracking.choosing import Runs

    def rows(chosen: Sequence["Logged"]) -> dict[str, "Scorecard"]:
        cards = [run.scorecard() for run in runs.once(chosen)]
        return labelled(cards if mean is False else averaged(cards, everywhere=bool(mean)))

    runs, settings = Runs(known, all_seeds=bool(mean)), context.settings.run
    order = [system_name(reference) for reference in settings.systems]
    chosen = [run for name in wanted for run in runs.find(name)] or runs.latest(order)
    cards, name = rows(chosen), (baseline or system_name(settings.baseline)).strip().lower()
    against = _row_of(name, cards)
    if not baseline and all(run.system != name for run in known):
        baseline_name(context)  # A mistyped name is refused.
    if baseline and not against:
        added = runs.find(name)
        cards = rows([*chosen, *added])
        against = _row_of(added[0].run_id, cards)
    return compare(cards, against, settings.shuffles)


def _row_of(wanted: str, cards: Mapping[str, "Scorecard"]) -> str | None:
    """By its label or a whole id, or else the first of that name, or else of that system."""

    def matches(label: str) -> list[bool]:
        card = cards[label]
        ids = [run.run_id for run in card.seeds or [card]]
        return [wanted in (label.lower(), *ids), wanted == card.name, wanted == card.system]

    return max((label for label in cards if any(matches(label))), key=matches, default=None)


def _text(report: "Report", form: Format, examples: bool, styled: bool) -> str:
    from rejoinder.evaluate.compare import formats, tables
    from rejoinder.store.documents import FORMAT_VERSION

    if form == "json":
        return json.dumps({"format_version": FORMAT_VERSION, **report}, indent=2) + "\n"
    if form == "html":
        from rejoinder.evaluate.compare.report import html

        return html(report)
    if form == "csv":
        return formats.examples_csv(report) if examples else formats.scores_csv(report)
    from rejoinder.evaluate.compare.terminal import terminal

    chosen = tables.example_tables(report) if examples else tables.all_tables(report)
    verdict, legend = ("", "") if examples else (tables.verdict(report), tables.legend(report))
    notes = list(filter(None, [*report["warnings"], report["notice"], legend]))
    if form == "latex":
        return formats.latex(chosen, notes, verdict)
    notes = [verdict, *notes] if verdict else notes
    if form == "terminal":
        return terminal(chosen, notes, styled)
    return formats.markdown(chosen, notes)
