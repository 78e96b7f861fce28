"""A report's tables, as text that any format can set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.evaluate.compare.comparison import Example, Report, RunInfo
from rejoinder.evaluate.compare.labels import SHORT_ID
from rejoinder.evaluate.documents import HistoryGroup
from rejoinder.evaluate.scores.registry import all_scores, by_group
from rejoinder.evaluate.significance import CONFIDENCE
from rejoinder.store.rows import HistoryTurn
from rejoinder.store.schemas import AUTHOR

HUMAN = "human"
SIGNIFICANT = (100 - CONFIDENCE) / 100


class Cell(NamedTuple):
    text: str
    interval: str = ""
    p: str = ""
    note: str = ""  # on a run's name
    best: bool = False

    @property
    def details(self) -> list[str]:
        return list(filter(None, [self.interval, self.p, self.note]))


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # each starts with its name
    numeric: bool = True
    of_runs: bool = True  # and so subject to any warning about them


def verdict(report: Report) -> str:
    """Which system leads, and whether its lead over the second may be chance."""
    if not (lead := report["lead"]):
        return ""
    score, pair = all_scores()[lead["score"]], (lead["first"], lead["second"])
    first, second = (
        f"{label(report, name)} ({_number(report['systems'][name][score.name], score.digits)})"
        for name in pair
    )
    if len({report["systems"][name][score.name] for name in pair}) == 1:
        return f"{first} and {second} share the lead on {score.label}."
    chance = "is unlikely to be" if lead["p"] < SIGNIFICANT else "may be"
    seeds = "counting" if any(report["runs"][name]["seeds"] for name in pair) else "not counting"
    return (
        f"{first} leads on {score.label}, ahead of {second}. That lead {chance} chance "
        f"({_test(lead['p'])}, {seeds} the luck of seeds)."
    )


def legend(report: Report) -> str:
    parts = [f"Ranges are {CONFIDENCE}% bootstrap intervals over threads.", _test_legend(report)]
    if any(run["seeds"] for run in report["runs"].values()):
        parts.append(
            "A row with seeds gives their mean \N{PLUS-MINUS SIGN} standard deviation. Its ranges "
            "and tests are Student's t over both seeds and threads."
        )
    if report["lead"]:
        parts.append("The best values are marked, leaving out oracles and people.")
    return " ".join(parts)


def _test_legend(report: Report) -> str:
    if not report["baseline"]:
        return "For p-values, name a baseline: `rejoinder compare --baseline RUN`."
    baseline = label(report, report["baseline"])
    if not any(key.endswith("_p") for scores in report["systems"].values() for key in scores):
        return f"No run could be tested against {baseline}."
    return (
        f"p is two-sided, against {baseline}, and not corrected for multiple tests. Between "
        f"single runs it is from {report['shuffles']:,} shuffles of whole threads."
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
    best = {key: _best(report, key) for key in columns}
    rows = [
        [_name(report, name)]
        + [_cell(key, overall(report, name))._replace(best=name in best[key]) for key in columns]
        for name, scores in systems.items()
        if scores.keys() & columns.keys()
    ]
    return Table(title, note, ["System", *columns.values()], rows)


def overall(report: Report, name: str) -> HistoryGroup:
    """A run's figures on all samples, in the form of those on one length of history."""
    return HistoryGroup(
        turns="all",
        scores=report["systems"].get(name) or report.get("human", {}),
        spread=report["spread"].get(name, {}),
        intervals=report["intervals"].get(name, {}),
    )


def _best(report: Report, key: str) -> list[str]:
    """Where all are equal, none is marked."""
    score = all_scores().get(key)
    values = {
        name: scores[key]
        for name, scores in report["systems"].items()
        if key in scores and report["runs"][name]["competes"]
    }
    if not (score and score.ranked and len(set(values.values())) > 1):
        return []
    return [name for name, value in values.items() if value == max(values.values())]


def _name(report: Report, name: str) -> Cell:
    seeds = len(report["runs"][name]["seeds"]) if name in report["runs"] else 0
    notes = ["baseline"] * (name == report["baseline"]) + [f"{seeds} seeds"] * bool(seeds)
    return Cell(label(report, name), note=", ".join(notes))


def history_table(report: Report, score: str = "bleu2_single") -> Table:
    groups = {name: {g["turns"]: g for g in own} for name, own in report["by_history"].items()}
    lengths = sorted({turns for own in groups.values() for turns in own})
    absent = HistoryGroup(turns="", scores={}, intervals={})
    rows = [
        [_name(report, name), *(_cell(score, own.get(turns, absent)) for turns in lengths)]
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


def runs_table(report: Report) -> Table:
    rows = [
        [_name(report, name), Cell("; ".join(run_facts(run)))]
        for name, run in report["runs"].items()
    ]
    return Table("The runs", "", ["System", "Run"], rows, numeric=False, of_runs=False)


def run_facts(run: RunInfo) -> list[str]:
    """Its date, its differing settings, and its MLflow id or those of its seeds."""
    ids = [" ".join([*seed["settings"], "run", seed["run_id"][:SHORT_ID]]) for seed in run["seeds"]]
    if run["run_id"] and not ids:
        ids = [f"run {run['run_id'][:SHORT_ID]}"]
    return list(filter(None, [run["scored"][:10], ", ".join(run["settings"]), *ids]))


def all_tables(report: Report) -> list[Table]:
    tables = [
        *score_tables(report),
        history_table(report),
        runs_table(report),
        *corpus_tables(report),
    ]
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


def _cell(key: str, group: HistoryGroup) -> Cell:
    score = all_scores().get(key)
    digits = score.digits if score else 4 if key.endswith("_p") else 2
    text = _number(group["scores"].get(key), digits)
    if (spread := group.get("spread", {}).get(key)) is not None:
        text += f" \N{PLUS-MINUS SIGN} {_number(spread, digits)}"
    low, high = (_number(end, digits) for end in group["intervals"].get(key, [0, 0]))
    interval = "" if low == high else f"{low}\N{EN DASH}{high}"
    return Cell(text, interval, _test(group["scores"].get(f"{key}_p")))


def _test(p: float | None) -> str:
    return "" if p is None else "p<0.001" if p < 0.001 else f"p={p:.3f}"


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
