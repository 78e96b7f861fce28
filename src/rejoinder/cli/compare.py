"""The command `compare`. It imports what it needs when it runs, so that --help is instant."""

import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rejoinder.cli.options import DEFAULT_ROOT, Assignments, Config
from rejoinder.errors import UserError
from rejoinder.progress import say, warn

if TYPE_CHECKING:
    from rejoinder.config.settings import RunSettings
    from rejoinder.evaluate.compare.comparison import Report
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
        Argument(help="Systems or MLflow run ids. By default, the latest run of each system."),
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
    report = _report(known, runs or [], baseline, contexts[0].settings.run)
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
    for run in {run.run_id: run for run in runs}.values():
        scored = datetime.fromtimestamp(run.scored, UTC)
        print(f"{run.run_id}  {scored:%Y-%m-%d %H:%M} UTC  data {run.outline.data}  {run.name}")


def _report(
    known: Sequence["Logged"], wanted: Sequence[str], baseline: str | None, settings: "RunSettings"
) -> "Report":
    from rejoinder.config.systems import system_name
    from rejoinder.evaluate.compare import comparison
    from rejoinder.tracking.scored_runs import find_run, latest_runs

    order = [system_name(reference) for reference in settings.systems]
    chosen = [find_run(known, name) for name in wanted] or latest_runs(known, order)
    if baseline:
        named = [run for run in chosen if run.name == baseline.strip().lower()]
    else:  # as in `evaluate`, where it may have had oracle evidence
        named = [run for run in chosen if run.system == system_name(settings.baseline)]
    against = min(named, key=lambda run: run.name != run.system, default=None)
    if baseline and not against:
        chosen.append(against := find_run(known, baseline))
    once = {run.run_id: run for run in chosen}.values()
    cards = comparison.labelled([run.scorecard() for run in once])
    labels = {card.run_id: label for label, card in cards.items()}
    return comparison.compare(cards, labels[against.run_id] if against else None, settings.shuffles)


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
    notes = [*report["warnings"], report["notice"], "" if examples else tables.legend(report)]
    notes = list(filter(None, notes))
    if form == "terminal":
        return terminal(chosen, notes, styled)
    return (formats.markdown if form == "markdown" else formats.latex)(chosen, notes)
