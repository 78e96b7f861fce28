"""A report's tables, as text that any format can set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.evaluate.compare.comparison import Example, Report
from rejoinder.evaluate.documents import HistoryGroup
from rejoinder.evaluate.scores.registry import all_scores, by_group
from rejoinder.evaluate.significance import CONFIDENCE
from rejoinder.store.rows import HistoryTurn
from rejoinder.store.schemas import AUTHOR

HUMAN = "human"


class Cell(NamedTuple):
    text: str
    interval: str = ""
    p: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # each starts with its name
    numeric: bool = True
    of_runs: bool = True  # and so subject to any warning about them


def legend(report: Report) -> str:
    intervals = f"Ranges are {CONFIDENCE}% bootstrap intervals over threads."
    if not report["baseline"]:
        return f"{intervals} For p-values, name a baseline: `rejoinder compare --baseline RUN`."
    baseline = label(report, report["baseline"])
    if not any(key.endswith("_p") for scores in report["systems"].values() for key in scores):
        return f"{intervals} No run could be tested against {baseline}."
    return (
        f"{intervals} p is two-sided, against {baseline}, from "
        f"{report['shuffles']:,} shuffles of whole threads, and not corrected for multiple tests."
    )


def label(report: Report, name: str) -> str:
    return report["runs"][name]["label"] if name in report["runs"] else name


def score_tables(report: Report) -> list[Table]:
    """Those that have rows. A run from elsewhere may bring scores that are not registered here."""
    known, groups = all_scores(), by_group()
    unknown = {s: s for ranges in report["intervals"].values() for s in ranges if s not in known}
    tables = [
        score_table(report, {score.name: score.label for score in scores}, group.title, group.note)
        for group, scores in groups.items()
    ]
    return [
        table for table in (*tables, score_table(report, unknown, "Other scores")) if table.rows
    ]


def score_table(
    report: Report, headings: Mapping[str, str], title: str = "", note: str = ""
) -> Table:
    """`headings` are by score. A score that no run has gets no column."""
    systems = report["systems"] | {HUMAN: report.get("human", {})}
    columns = {k: v for k, v in headings.items() if any(k in s for s in systems.values())}
    rows = [
        [Cell(label(report, name))]
        + [_cell(key, scores, report["intervals"].get(name, {})) for key in columns]
        for name, scores in systems.items()
        if scores.keys() & columns.keys()
    ]
    return Table(title, note, ["System", *columns.values()], rows)


def history_table(report: Report, score: str = "bleu2_single") -> Table:
    groups = {name: {g["turns"]: g for g in own} for name, own in report["by_history"].items()}
    lengths = sorted({turns for own in groups.values() for turns in own})
    absent = HistoryGroup(turns="", scores={}, intervals={})
    rows = [
        [Cell(label(report, name))]
        + [_cell(score, g["scores"], g["intervals"]) for g in (own.get(t, absent) for t in lengths)]
        for name, own in groups.items()
        if own
    ]
    return Table(
        f"{all_scores()[score].label} by turns of history",
        "Against the sample's own target, since shorter histories have more references.",
        ["System", *lengths],
        rows if len(lengths) > 1 else [],
    )


def corpus_tables(report: Report) -> list[Table]:
    if "splits" not in report:
        return []
    splits = report["splits"].values()
    sizes = {
        "Counter-arguments": [split["samples"] for split in splits],
        "Debates": [split["contexts"] for split in splits],
        "Threads": [split["threads"] for split in splits],
    }
    counts = [[Cell(name), *(Cell(f"{size:,}") for size in row)] for name, row in sizes.items()]
    averages = [
        [Cell(source.title())]
        + [Cell(_number(row[key], 1)) for key in ("tokens", "sentences", "bank", "selected")]
        for source, row in report["averages"].items()
    ]
    return [
        Table(
            "Size of the corpus",
            "As the thesis's table 6.1. A debate is one post with one history.",
            ["", *map(str.title, report["splits"])],
            counts,
            of_runs=False,
        ),
        Table(
            "Posts and targets",
            "Means over the samples, as in the thesis's table 6.2. A row's phrases are those of "
            "the samples whose evidence was retrieved with it.",
            ["", "Tokens", "Sentences", "Phrases in bank", "Phrases selected"],
            averages,
            of_runs=False,
        ),
    ]


def all_tables(report: Report) -> list[Table]:
    tables = [*score_tables(report), history_table(report), *corpus_tables(report)]
    return [table for table in tables if table.rows]


def example_tables(report: Report) -> list[Table]:
    return [
        Table(
            example["title"] or example["sample_id"],
            "",
            ["From", "Text"],
            [[Cell(source), Cell(text)] for source, text in example_texts(report, example)],
            numeric=False,
        )
        for example in report["examples"]
    ]


def example_texts(report: Report, example: Example) -> Iterator[tuple[str, str]]:
    yield "Post", example["post"]
    for turn in example["history"]:
        yield speaker(turn), turn["text"]
    yield "Human reply", example["target"]
    for name, reply in example["replies"].items():
        yield label(report, name), reply["text"]


def speaker(turn: HistoryTurn) -> str:
    return "Its author" if turn["speaker"] == AUTHOR else "Someone else"


def _cell(key: str, scores: Mapping[str, float], intervals: Mapping[str, list[float]]) -> Cell:
    value, p = scores.get(key), scores.get(f"{key}_p")
    score = all_scores().get(key)
    digits = score.digits if score else 4 if key.endswith("_p") else 2
    low, high = (_number(end, digits) for end in intervals.get(key, [0, 0]))
    interval = "" if low == high else f"{low}\N{EN DASH}{high}"
    test = "" if p is None else "p<0.001" if p < 0.001 else f"p={p:.3f}"
    return Cell(_number(value, digits), interval, test)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
