"""Scorecards side by side: the content of report.json, from which every format is made."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from rejoinder.config.switches import SWITCHES_OFF
from rejoinder.evaluate.compare.scorecard import Scorecard, ShownReply, is_oracle
from rejoinder.evaluate.documents import CorpusFigures, HistoryGroup, Intervals
from rejoinder.evaluate.scores.registry import MAIN_SCORE
from rejoinder.evaluate.significance import p_values
from rejoinder.store.rows import SampleText
from rejoinder.store.schemas import STAGES

FEW_THREADS = 30
SHORT_ID = 8
_NAMED_SETTINGS = 4
_LONGEST_SETTING = 32  # characters, in a run's label


class RunInfo(TypedDict):
    label: str
    system: str
    run_id: str
    data_fingerprint: str
    oracle: bool
    start_from: str


class Example(SampleText):
    replies: dict[str, ShownReply]  # by run


class Report(CorpusFigures):
    """Each of its dictionaries is by run, in the order in which they are shown."""

    data_fingerprint: str
    oracle: bool
    baseline: str | None
    shuffles: int
    systems: dict[str, dict[str, float]]  # the scores, and each one's p-value as `<score>_p`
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
            tested = p_values(_sums(card), _sums(cards[baseline]), shuffles)
            systems[name] |= {f"{score}_p": p for score, p in tested.items()}
    ordered = [cards[name] for name in sorted(cards, key=lambda name: name != baseline)]
    shown = next((card for card in ordered if card.corpus), ordered[0])
    labels = {key: card.name if key == card.system else key for key, card in cards.items()}
    return {
        "data_fingerprint": shown.data,
        "oracle": any(card.settings.get("retrieve.oracle") for card in cards.values()),
        "baseline": baseline,
        "shuffles": shuffles,
        "systems": systems,
        "intervals": {name: card.intervals for name, card in cards.items()},
        "by_history": {name: card.by_history for name, card in cards.items()},
        "runs": {name: _about(labels[name], card) for name, card in cards.items()},
        "descriptions": {name: card.description for name, card in cards.items()},
        "notice": " ".join(dict.fromkeys(card.notice for card in cards.values() if card.notice)),
        "warnings": list(_warnings({labels[k]: card for k, card in cards.items()}, shown)),
        **shown.corpus,
        "examples": _examples(cards, shown),
    }


def labelled(cards: Sequence[Scorecard]) -> dict[str, Scorecard]:
    """By name. Namesakes are told apart by the one setting in which they differ, or else by id."""
    labels = {}
    for card in cards:
        namesakes = [other for other in cards if other.name == card.name]
        marks = {other.run_id: _mark(other, namesakes) for other in namesakes}
        distinct = len(set(marks.values())) == len(marks) and all(marks.values())
        mark = marks[card.run_id] if distinct else card.run_id[:SHORT_ID]
        labels[card.name if len(namesakes) == 1 else f"{card.name} [{mark}]"] = card
    return labels


def _mark(card: Scorecard, namesakes: Sequence[Scorecard]) -> str:
    keys = _differing_settings(namesakes)
    mark = f"{keys[0]}={json.dumps(_settings(card)[keys[0]])}" if len(keys) == 1 else ""
    return mark.replace('"', "") if len(mark) <= _LONGEST_SETTING else ""


def _differing_settings(cards: Sequence[Scorecard]) -> list[str]:
    """Of those that they all have."""
    first, *others = map(_settings, cards)
    shared = [key for key in first if all(key in other for other in others)]
    return [key for key in shared if any(other[key] != first[key] for other in others)]


def _settings(card: Scorecard) -> dict[str, Any]:
    return SWITCHES_OFF | card.settings


def _paired(card: Scorecard, other: Scorecard) -> bool:
    return bool(card.test_set) and card.test_set == other.test_set


def _sums(card: Scorecard) -> dict[str, Any]:
    return {score: np.array(rows) for score, rows in card.threads.items()}


def _about(label: str, card: Scorecard) -> RunInfo:
    return {
        "label": label,
        "system": card.system,
        "run_id": card.run_id,
        "data_fingerprint": card.data,
        "oracle": is_oracle(card.settings),
        "start_from": card.settings.get("system.start_from", ""),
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


def _different_data(cards: Mapping[str, Scorecard]) -> str:
    usual = Counter(card.data for card in cards.values()).most_common(1)[0][0]
    groups = [
        f"{', '.join(name for name, card in cards.items() if card.data == data)} used {data}"
        for data in dict.fromkeys(card.data for card in cards.values() if card.data != usual)
    ]
    differing = _differing_settings([*cards.values()])
    keys = [key for key in differing if key.split(".")[0] in (*STAGES, "turns")]
    cause = f"They differ in {', '.join(keys[:_NAMED_SETTINGS])}." if keys else ""
    return f"DIFFERENT DATA: {'; '.join(groups)}; the rest used {usual}. {cause}".rstrip()
