"""Table 7.2: each system's mean ratings, before and after dropping threads of low agreement."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypedDict

from rejoinder.evaluate.study.agreement import Level, alpha
from rejoinder.evaluate.study.design import ASPECTS, HUMAN, Candidate, Study, Thread
from rejoinder.evaluate.study.ratings import Answers, Question

Scores = Mapping[Question, list[int]]  # from all raters


class RatingsTable(TypedDict):
    threads: int
    systems: dict[str, dict[str, float | None]]  # each aspect's mean, and the number of `ratings`
    alpha: dict[str, float | None]  # by aspect


class StudyResults(TypedDict):
    data_fingerprint: str
    oracle: bool
    outputs: dict[str, str]
    threads: int
    raters: dict[str, int]  # how many ratings each gave
    stray_ratings: int
    level: Level
    min_alpha: float
    thread_alpha: dict[str, float | None]
    before: RatingsTable
    after: RatingsTable


def study_results(
    study: Study, ratings: Mapping[str, Answers], level: Level, min_alpha: float
) -> StudyResults:
    """A thread's alpha is over all its candidates and aspects. One that has none is kept."""
    scores = defaultdict(list)
    for answers in ratings.values():
        for question, score in answers.items():
            scores[question].append(score)
    rated, kept, agreement = [], [], {}
    for thread in study.threads:
        units = [scores[candidate.id, a] for candidate in thread.candidates for a in ASPECTS]
        if any(units):
            rated.append(thread)
            agreement[thread.sample_id] = agreed = alpha(units, level)
            if agreed is None or round(agreed, 12) >= min_alpha:
                kept.append(thread)
    systems = [HUMAN, *study.outputs]
    asked = {(candidate, aspect) for candidate in study.candidates for aspect in ASPECTS}
    return {
        "data_fingerprint": study.data_fingerprint,
        "oracle": study.oracle,
        "outputs": study.outputs,
        "threads": len(study.threads),
        "raters": {rater: len(answers) for rater, answers in sorted(ratings.items())},
        "stray_ratings": sum(len(scores[question]) for question in scores.keys() - asked),
        "level": level,
        "min_alpha": min_alpha,
        "thread_alpha": agreement,
        "before": _table(rated, systems, scores, level),
        "after": _table(kept, systems, scores, level),
    }


def _table(
    threads: Sequence[Thread], systems: Sequence[str], scores: Scores, level: Level
) -> RatingsTable:
    candidates = [candidate for thread in threads for candidate in thread.candidates]
    return {
        "threads": len(threads),
        "systems": {
            system: _means([c for c in candidates if system in c.systems], scores)
            for system in systems
        },
        "alpha": {a: alpha((scores[c.id, a] for c in candidates), level) for a in ASPECTS},
    }


def _means(candidates: Sequence[Candidate], scores: Scores) -> dict[str, float | None]:
    """Each thread weighs the same, however many people rated it."""
    given = {a: [scores[c.id, a] for c in candidates if scores[c.id, a]] for a in ASPECTS}
    means = {a: fmean(map(fmean, units)) if units else None for a, units in given.items()}
    return means | {"ratings": sum(len(unit) for units in given.values() for unit in units)}
