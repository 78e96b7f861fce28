"""The quick stance model's pass over the candidates, which finds those worth a closer reading."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from rejoinder.corpus.points import Points
from rejoinder.models.stance import Pair, Side, Stance
from rejoinder.models.stance.model import StanceModel
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.text.terms import search_terms

ROUND = 16  # statements that are read before the rest are ranked again
QUEUE = 400  # candidates that are kept for a point
POINT_WEIGHT = 3.0  # for holding all the words that a point has and the claim lacks
LEAN_WEIGHT = 0.8  # for being in an article whose other statements took the wanted side
UNSEEN_STATEMENTS = 2  # taken to be neutral, so that one statement does not speak for its article


@dataclass(frozen=True)
class Lead:
    """A statement that may take the wanted side on a point."""

    candidate: Candidate
    point: str
    chance: float  # the quick model's probability of that side
    other_chance: float  # and of the other
    article_lean: float  # of its article's other statements, from 1 for the side to -1
    quality: float = 0.0  # as an argument
    relevance: float = 0.0  # the reranker's logit, once it has read the statement


def screened(
    model: StanceModel,
    side: Side,
    points: Points,
    candidates: Sequence[Candidate],
    allows: Callable[[Candidate], bool],
    total: int,
) -> list[Lead]:
    """Reads `total` statements. The last turn's point gets most of them, or else the claim."""
    others = points.besides_claim
    shared = total * (2 if points.latest else 1) // 3 if others else 0
    budgets = {points.claim: total - shared} | {point: shared // len(others) for point in others}
    read = [
        (candidate, point, stance)
        for point, budget in budgets.items()
        for candidate, stance in _read(
            model, side, point, _queue(point, points, candidates, allows), budget
        )
    ]
    leans: dict[str, list[tuple[Candidate, float]]] = defaultdict(list)
    for candidate, _, stance in read:
        leans[candidate.passage.url].append((candidate, stance.lean(side)))
    leads = []
    for candidate, point, stance in read:
        others_lean = [lean for one, lean in leans[candidate.passage.url] if one is not candidate]
        article = sum(others_lean) / (len(others_lean) + UNSEEN_STATEMENTS)
        chance = stance.chance(side)
        other = chance - stance.lean(side)
        leads.append(Lead(candidate, point, chance, other, article, stance.quality))
    return leads


def _read(
    model: StanceModel, side: Side, point: str, queue: dict[Candidate, float], budget: int
) -> Iterator[tuple[Candidate, Stance]]:
    """An article tends to keep to one side, so each round guides the next."""
    leans: dict[str, float] = defaultdict(float)
    for start in range(0, budget, ROUND):
        batch = sorted(
            queue, key=lambda c: -queue[c] - LEAN_WEIGHT * math.tanh(leans[c.passage.url])
        )[: min(ROUND, budget - start)]
        stances = model.judge([Pair(point, candidate.text) for candidate in batch])
        for candidate, stance in zip(batch, stances, strict=True):
            del queue[candidate]
            leans[candidate.passage.url] += stance.lean(side)
            yield candidate, stance


def _queue(
    point: str, points: Points, candidates: Sequence[Candidate], allows: Callable[[Candidate], bool]
) -> dict[Candidate, float]:
    own = set(search_terms(point)) - set(search_terms(points.claim))
    promise = {
        c: c.promise + POINT_WEIGHT * len(own & c.terms) / (len(own) or 1) for c in candidates
    }
    best = sorted(candidates, key=lambda candidate: -promise[candidate])
    return {candidate: promise[candidate] for candidate in islice(filter(allows, best), QUEUE)}
