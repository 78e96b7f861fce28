"""Scorecards side by side: the content of report.json, from which every format is made."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict

from rejoinder.config.switches import BORROWS_TARGETS
from rejoinder.evaluate.compare.labels import assignments, differing, shown_label
from rejoinder.evaluate.compare.scorecard import Scorecard, ShownReply, is_oracle
from rejoinder.evaluate.compare.seeds import seed_of, tested
from rejoinder.evaluate.documents import CorpusFigures, HistoryGroup, Intervals
from rejoinder.evaluate.scores.registry import MAIN_SCORE
from rejoinder.store.rows import SampleText
from rejoinder.store.schemas import DATA_SECTIONS

FEW_THREADS = 30
_NAMED_SETTINGS = 4


class SeedRun(TypedDict):
    run_id: str
    settings: list[str]  # its seeds, as key=value
    scores: dict[str, float]


class RunInfo(TypedDict):
    label: str
    system: str
    run_id: str
    data_fingerprint: str
    oracle: bool
    start_from: str
    scored: str  # when, in ISO 8601
    settings: list[str]  # as key=value: those that differ between the runs, or from its root's
    competes: bool  # for the lead and the best values
    seeds: list[SeedRun]  # that it is the mean of


class Lead(TypedDict):
    score: str
    first: str
    second: str
    p: float


class Example(SampleText):
    replies: dict[str, ShownReply]  # by run


class Report(CorpusFigures):
    """Each of its dictionaries is by run, in the order in which they are shown."""

    data_fingerprint: str
    oracle: bool
    baseline: str | None
    shuffles: int
    systems: dict[str, dict[str, float]]  # the scores, and each one's p-value as `<score>_p`
    spread: dict[str, dict[str, float]]  # the standard deviation of each score over seeds
    lead: Lead | None
    intervals: dict[str, Intervals]
    by_history: dict[str, list[HistoryGroup]]
    runs: dict[str, RunInfo]
    descriptions: dict[str, str]
    notice: str
    warnings: list[str]
    examples: list[Example]


def compare(cards: Mapping[str, Scorecard], baseline: str | None, shuffles: int) -> Report:
    """The corpus and the examples are those of the baseline, or else of the first run."""
    systems = {name: dict(card.scores) for name, card in cards.items()}
    baseline = baseline if baseline in cards else None
    for name, card in cards.items():
        if baseline and name != baseline and _paired(card, cards[baseline]):
            tests = tested(card, cards[baseline], shuffles)
            systems[name] |= {f"{score}_p": p for score, p in tests.items()}
    ordered = [cards[name] for name in sorted(cards, key=lambda name: name != baseline)]
    shown = next((card for card in ordered if card.corpus), ordered[0])
    labels = {key: shown_label(key, card, cards.values()) for key, card in cards.items()}
    varied = differing(card.settings for card in cards.values())
    runs = {name: _about(labels[name], card, shown, varied) for name, card in cards.items()}
    return {
        "data_fingerprint": shown.data,
        "oracle": any(card.settings.get("retrieve.oracle") for card in cards.values()),
        "baseline": baseline,
        "shuffles": shuffles,
        "systems": systems,
        "spread": {name: card.spread for name, card in cards.items()},
        "lead": _lead({name: cards[name] for name in cards if runs[name]["competes"]}, shuffles),
        "intervals": {name: card.intervals for name, card in cards.items()},
        "by_history": {name: card.by_history for name, card in cards.items()},
        "runs": runs,
        "descriptions": {name: card.description for name, card in cards.items()},
        "notice": " ".join(dict.fromkeys(card.notice for card in cards.values() if card.notice)),
        "warnings": list(_warnings({labels[k]: card for k, card in cards.items()}, shown)),
        **shown.corpus,
        "examples": _examples(cards, shown),
    }


def _lead(rivals: Mapping[str, Scorecard], shuffles: int) -> Lead | None:
    scored = [
        name for name, card in rivals.items() if MAIN_SCORE in card.scores.keys() & card.threads
    ]
    if len(scored) < 2:
        return None
    first, second, *_ = sorted(scored, key=lambda name: -rivals[name].scores[MAIN_SCORE])
    p = tested(rivals[first], rivals[second], shuffles)[MAIN_SCORE]
    return Lead(score=MAIN_SCORE, first=first, second=second, p=p)


def _paired(card: Scorecard, other: Scorecard) -> bool:
    return bool(card.test_set) and card.test_set == other.test_set


def _about(label: str, card: Scorecard, shown: Scorecard, varied: Iterable[str]) -> RunInfo:
    unfair = is_oracle(card.settings) or card.settings.get(BORROWS_TARGETS) or card.outdated_by
    keys = [key for key in dict.fromkeys([*varied, *card.changed]) if key in card.settings]
    seeds = [
        SeedRun(run_id=r.run_id, settings=assignments(r.settings, seed_of(r)), scores=r.scores)
        for r in card.seeds
    ]
    return {
        "label": label,
        "system": card.system,
        "run_id": card.run_id,
        "data_fingerprint": card.data,
        "oracle": is_oracle(card.settings),
        "start_from": card.settings.get("system.start_from", ""),
        "scored": card.scored,
        "settings": assignments(card.settings, keys),
        "competes": _paired(card, shown) and not unfair,
        "seeds": seeds,
    }


def _examples(cards: Mapping[str, Scorecard], shown: Scorecard) -> list[Example]:
    paired = {name: card.replies for name, card in cards.items() if _paired(card, shown)}
    return [
        Example(**sample, replies={name: own[key] for name, own in paired.items() if key in own})
        for sample in shown.corpus.get("examples", [])
        for key in [sample["sample_id"]]
    ]


def _warnings(cards: Mapping[str, Scorecard], shown: Scorecard) -> Iterator[str]:
    def those(names: Iterable[str]) -> str:
        return ", ".join(names)

    if names := those(n for n, card in cards.items() if card.settings.get("retrieve.oracle")):
        yield f"ORACLE: test evidence was retrieved with the target, which inflates {names}."
    if names := those(n for n, card in cards.items() if card.settings.get("system.oracle")):
        yield f"ORACLE: each target's own plan was given to {names}, which inflates its scores."
    for name, card in cards.items():
        yield from _own_warnings(name, card)
    if len({card.data for card in cards.values()}) > 1:
        yield _different_data(cards)
    if names := those(n for n, c in cards.items() if c.test_set and not _paired(c, shown)):
        yield f"Scored on other test samples, so not comparable and not tested: {names}."
    if names := those(name for name, card in cards.items() if not card.test_set):
        yield (
            f"MLflow has no scorecard, and so no intervals, tests or examples, for {names}. "
            "`rejoinder evaluate` adds one to a root's current runs."
        )
    if 0 < (threads := len(shown.threads.get(MAIN_SCORE, []))) < FEW_THREADS:
        yield f"Test threads: only {threads}, which is too few to trust an interval or a p-value."


def _own_warnings(name: str, card: Scorecard) -> Iterator[str]:
    if card.outdated_by:
        yield (
            f"OUTDATED: {', '.join(card.outdated_by)} changed after {card.name} was scored. "
            "`rejoinder generate` and `rejoinder evaluate` bring it up to date."
        )
    if card.unanswered:
        yield f"{name} left {card.unanswered:,} of the samples unanswered, which count as empty."


def _different_data(cards: Mapping[str, Scorecard]) -> str:
    usual = Counter(card.data for card in cards.values()).most_common(1)[0][0]
    groups = [
        f"{', '.join(name for name, card in cards.items() if card.data == data)} used {data}"
        for data in dict.fromkeys(card.data for card in cards.values() if card.data != usual)
    ]
    varied = differing(card.settings for card in cards.values())
    keys = [key for key in varied if key.partition(".")[0] in DATA_SECTIONS]
    cause = f"They differ in {', '.join(keys[:_NAMED_SETTINGS])}." if keys else ""
    return f"DIFFERENT DATA: {'; '.join(groups)}; the rest used {usual}. {cause}".rstrip()
