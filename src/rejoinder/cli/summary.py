"""What a run ends by printing."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import shorten

from rich.console import Console
from rich.table import Table

from rejoinder.evaluate.compare.comparison import Report
from rejoinder.evaluate.compare.scorecard import ShownReply, ShownSentence
from rejoinder.evaluate.compare.tables import Cell, label, score_table, speaker, verdict
from rejoinder.evaluate.compare.terminal import grids, plain_console
from rejoinder.evaluate.scores.groups import NOT_QUALITY
from rejoinder.evaluate.scores.registry import MAIN_SCORE, all_scores, by_group
from rejoinder.store.paths import AnyPath
from rejoinder.text.cells import one_line

EXCERPT_CHARACTERS = 300
SHOWN_PHRASES = 5


def print_summary(report: Report, page: AnyPath, mlflow: str) -> None:
    print_scores(report)
    console = plain_console()
    console.print(_caption(report))
    _print_example(console, report)
    console.print(f"\nReport: {page}\nMLflow: {mlflow}", soft_wrap=True)


def print_scores(report: Report) -> None:
    console = plain_console()
    for headings in _headlines():
        table = score_table(report, headings)
        if bare := [[Cell(cell.text) for cell in row] for row in table.rows]:
            console.print(*grids(replace(table, rows=bare), console.width), sep="")
    for line in filter(None, [verdict(report), *report["warnings"], report["notice"]]):
        console.print(line)


def _headlines() -> list[dict[str, str]]:
    """The headings of each table, by score. Only the main score has room for its p-value."""
    tables: dict[str, dict[str, str]] = {}
    for group, scores in by_group().items():
        headings = tables.setdefault(group.summary, {})
        for score in scores:
            if score.headline:
                headings[score.name] = score.headline_label or score.label
            if score.name == MAIN_SCORE:
                headings[f"{score.name}_p"] = "p"
    return list(tables.values())


def _caption(report: Report) -> str:
    baseline, tested = report["baseline"], all_scores()[MAIN_SCORE].label
    test = f" p tests {tested} against the system {label(report, baseline)}." if baseline else ""
    return (
        "Scores are multi-reference (every reply to the same post and history) unless marked "
        f"single.{test} {NOT_QUALITY} `rejoinder compare` has every score, with intervals."
    )


def _print_example(console: Console, report: Report) -> None:
    example = report["examples"][0]
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")

    def add(source: str, text: str) -> None:
        grid.add_row(source, shorten(one_line(text), EXCERPT_CHARACTERS, placeholder=" ..."))

    add("Post", f"{example['title']} | {example['post']}")
    for turn in example["history"][-2:]:
        add(speaker(turn), turn["text"])
    add("Human reply", example["target"])
    name = _shown_run(report, example["replies"])
    reply = example["replies"][name]
    if not (sentences := _plan(reply)):
        add(label(report, name), reply["text"])
    for number, sentence in enumerate(sentences):
        phrases = sentence["phrases"]
        more = [f"{len(phrases) - SHOWN_PHRASES} more"] if len(phrases) > SHOWN_PHRASES else []
        plan = "; ".join(phrases[:SHOWN_PHRASES] + more) or "no phrases"
        add("" if number else label(report, name), f"Plan: {sentence['style']}, with {plan}")
        add("", f"Text: {sentence['text']}")
    console.print(f"\nAn example, {example['sample_id']}:", grid, sep="\n")


def _shown_run(report: Report, replies: Mapping[str, ShownReply]) -> str:
    """The best run that made a plan of its own, or else the first."""
    planners = [n for n in replies if _plan(replies[n]) and not report["runs"][n]["oracle"]]
    return max(planners or list(replies)[:1], key=lambda name: report["systems"][name][MAIN_SCORE])


def _plan(reply: ShownReply) -> list[ShownSentence]:
    """Its sentences, if they were planned. A quote is only labelled with a style afterwards."""
    sentences = reply["sentences"]
    return sentences if all(s["style"] and s.get("kind") != "quote" for s in sentences) else []
