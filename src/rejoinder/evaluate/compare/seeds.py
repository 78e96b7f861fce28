"""Runs that differ only in their seeds, as one row of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

import numpy as np

from rejoinder.evaluate.compare.labels import choices
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.evaluate.documents import HistoryGroup
from rejoinder.evaluate.seed_variance import interval_over_seeds, p_over_seeds
from rejoinder.evaluate.significance import Floats, p_values
from rejoinder.store.ids import fingerprint


def is_seed(key: str) -> bool:
    return key.endswith(".seed")


def apart_from_seed(card: Scorecard) -> str:
    """The same for all runs that may be averaged."""
    settings = {key: value for key, value in choices(card.settings).items() if not is_seed(key)}
    return fingerprint(card.name, card.data, card.test_set, settings)


def seed_of(card: Scorecard) -> dict[str, Any]:
    return {key: value for key, value in sorted(card.settings.items()) if is_seed(key)}


def averaged(cards: Sequence[Scorecard], everywhere: bool = False) -> list[Scorecard]:
    """Unless `everywhere`, only the runs of one sweep are averaged."""
    groups: dict[str, list[Scorecard]] = {}
    for card in cards:
        among = "" if everywhere else card.sweep or card.run_id
        key = fingerprint(among, apart_from_seed(card))
        # A second run of one seed is no further draw, so it keeps a row of its own.
        repeated = seed_of(card) in map(seed_of, groups.get(key, []))
        groups.setdefault(card.run_id if repeated else key, []).append(card)
    return [_mean(group) if len(group) > 1 else group[0] for group in groups.values()]


def _mean(group: Sequence[Scorecard]) -> Scorecard:
    """The examples that it shows are the lowest seed's."""
    first, *_ = seeds = sorted(group, key=lambda card: list(seed_of(card).values()))
    means, spread = _mean_and_spread([card.scores for card in seeds])
    mean = replace(
        first,
        settings={key: value for key, value in first.settings.items() if not is_seed(key)},
        scores=means,
        spread=spread,
        seeds=seeds,
        scored=max(card.scored for card in seeds),
        unanswered=max(card.unanswered for card in seeds),
        outdated_by=sorted({stage for card in seeds for stage in card.outdated_by}),
        by_history=[*map(_mean_of_history, zip(*(c.by_history for c in seeds), strict=True))],
    )
    sums = {score: rows for score, rows in _sums(mean).items() if score in first.intervals}
    return replace(mean, intervals={s: interval_over_seeds(rows) for s, rows in sums.items()})


def _mean_of_history(groups: Sequence[HistoryGroup]) -> HistoryGroup:
    means, spread = _mean_and_spread([group["scores"] for group in groups])
    return groups[0] | {"scores": means, "spread": spread, "intervals": {}}


def _mean_and_spread(
    runs: Sequence[Mapping[str, float]],
) -> tuple[dict[str, float], dict[str, float]]:
    values = {key: [run[key] for run in runs] for key in runs[0] if all(key in r for r in runs)}
    return {k: fmean(v) for k, v in values.items()}, {k: stdev(v) for k, v in values.items()}


def _sums(card: Scorecard) -> dict[str, Floats]:
    """By score: [seeds, threads, statistics]."""
    runs = card.seeds or [card]
    shared = [score for score in card.threads if all(score in run.threads for run in runs)]
    return {score: np.array([run.threads[score] for run in runs]) for score in shared}


def tested(ours: Scorecard, theirs: Scorecard, shuffles: int) -> dict[str, float]:
    """The p-value of each score that both have. Both answered the same samples."""
    own, other = _sums(ours), _sums(theirs)
    if not (ours.seeds or theirs.seeds):
        single = ({score: rows[0] for score, rows in sums.items()} for sums in (own, other))
        return p_values(next(single), next(single), shuffles)
    lone_seed = any(seed_of(card) for card in (ours, theirs))
    return {s: p_over_seeds(own[s], other[s], lone_seed) for s in own if s in other}
