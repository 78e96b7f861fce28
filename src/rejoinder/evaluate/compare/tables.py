"""A report's tables, as text that any format can set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.evaluate.compare.comparison import Report
from rejoinder.evaluate.significance import CONFIDENCE
from rejoinder.store.schemas import AUTHOR, JUDGED, Row

HUMAN = "human"
NOT_QUALITY = "BLEU, ROUGE and METEOR measure word overlap, not quality."

_DIGITS = {"type_token_ratio": 3, "relevance": 3, "perplexity": 1, "unigram_perplexity": 1}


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


class Group(NamedTuple):
    title: str
    note: str
    columns: Mapping[str, str]  # scores, with their headings


_OVERLAP = {
    "bleu2": "BLEU-2",
    "bleu2_history": "BLEU-2 with history",
    "rouge_l": "ROUGE-L",
    "meteor": "METEOR",
}
SINGLE = {f"{score}_single": heading for score, heading in _OVERLAP.items()}
GROUPS = (
    Group(
        "Word overlap with every reply",
        f"The references are all the replies to the same post and history. {NOT_QUALITY} "
        "METEOR matches words and stems, without synonyms.",
        _OVERLAP,
    ),
    Group("Word overlap with one reply", "The reference is the sample's own target.", SINGLE),
    Group(
        "Topic relevance",
        "A trained model's estimate that a reply is on its post's topic.",
        {"relevance": "Relevance"},
    ),
    Group(
        "Model-judged",
        "Pretrained models' estimates, from 0 to 100: how close a reply is to its post, whether it "
        "contradicts the post's main claim, how close it comes to people's claims and premises, "
        "and how many of its sentences the cited passages support.",
        {name: name.title() for name in JUDGED},
    ),
    Group(
        "Length and diversity",
        "Means over the replies. Repeated is the percentage that another thread also got.",
        {
            "length": "Length",
            "distinct_1": "Distinct words",
            "distinct_2": "Distinct bigrams",
            "distinct_3": "Distinct trigrams",
            "type_token_ratio": "Type-token ratio",
            "repeated": "Repeated",
        },
    ),
    Group(
        "Likelihood of the targets",
        "Lower is better, within a family. A planner is given each target's true plan, and pays "
        "for a rare word that it can copy. A 2018 system is given any true keyphrases, and pays "
        "only for an unknown word.",
        {"perplexity": "Perplexity", "unigram_perplexity": "Unigram model"},
    ),
    Group(
        "Plans",
        "Each beside a plain rule: the bank's first phrases, or always the commonest style.",
        {
            "selection_f1": "Selection F1",
            "first_phrases_f1": "First phrases F1",
            "selection_map": "Selection MAP",
            "first_phrases_map": "First phrases MAP",
            "style_accuracy": "Style accuracy",
            "commonest_style_accuracy": "Commonest style",
        },
    ),
)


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
    return str(report["runs"][name]["label"]) if name in report["runs"] else name


def score_tables(report: Report) -> list[Table]:
    """Those that have rows. A score with no group of its own is not lost."""
    placed = {score for group in GROUPS for score in group.columns}
    others = {s: s for ranges in report["intervals"].values() for s in ranges if s not in placed}
    tables = [score_table(report, group) for group in (*GROUPS, Group("Other scores", "", others))]
    return [table for table in tables if table.rows]


def score_table(report: Report, group: Group) -> Table:
    systems = report["systems"] | {HUMAN: report.get("human", {})}
    columns = {k: v for k, v in group.columns.items() if any(k in s for s in systems.values())}
    rows = [
        [Cell(label(report, name))]
        + [_cell(key, scores, report["intervals"].get(name, {})) for key in columns]
        for name, scores in systems.items()
        if scores.keys() & columns.keys()
    ]
    return Table(group.title, group.note, ["System", *columns.values()], rows)


def history_table(report: Report, score: str = "bleu2_single") -> Table:
    groups = {name: {g["turns"]: g for g in own} for name, own in report["by_history"].items()}
    lengths = sorted({turns for own in groups.values() for turns in own})
    absent: Row = {"scores": {}, "intervals": {}}
    rows = [
        [Cell(label(report, name))]
        + [_cell(score, g["scores"], g["intervals"]) for g in (own.get(t, absent) for t in lengths)]
        for name, own in groups.items()
        if own
    ]
    return Table(
        f"{SINGLE[score]} by turns of history",
        "Against the sample's own target, since shorter histories have more references.",
        ["System", *lengths],
        rows if len(lengths) > 1 else [],
    )


def corpus_tables(report: Report) -> list[Table]:
    if "splits" not in report:
        return []
    sizes = {"samples": "Counter-arguments", "contexts": "Debates", "threads": "Threads"}
    means = {
        "tokens": "Tokens",
        "sentences": "Sentences",
        "bank": "Phrases in bank",
        "selected": "Phrases selected",
    }
    counts = [
        [Cell(name), *(Cell(f"{split[key]:,}") for split in report["splits"].values())]
        for key, name in sizes.items()
    ]
    averages = [
        [Cell(source.title()), *(Cell(_number(row[key], 1)) for key in means)]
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
            ["", *means.values()],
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


def example_texts(report: Report, example: Row) -> Iterator[tuple[str, str]]:
    yield "Post", example["post"]
    for turn in example["history"]:
        yield speaker(turn), turn["text"]
    yield "Human reply", example["target"]
    for name, reply in example["replies"].items():
        yield label(report, name), reply["text"]


def speaker(turn: Row) -> str:
    return "Its author" if turn["speaker"] == AUTHOR else "Someone else"


def _cell(key: str, scores: Mapping[str, float], intervals: Mapping[str, list[float]]) -> Cell:
    value, p = scores.get(key), scores.get(f"{key}_p")
    digits = 4 if key.endswith("_p") else _DIGITS.get(key, 2)
    low, high = (_number(end, digits) for end in intervals.get(key, [0, 0]))
    interval = "" if low == high else f"{low}\N{EN DASH}{high}"
    test = "" if p is None else "p<0.001" if p < 0.001 else f"p={p:.3f}"
    return Cell(_number(value, digits), interval, test)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
