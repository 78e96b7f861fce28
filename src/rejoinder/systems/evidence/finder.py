"""From an opinion's points to the statements that models judge to take a side on them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points
from rejoinder.models.pretrained.reranker import Reranker
from rejoinder.models.stance import Pair, Stance
from rejoinder.models.stance.model import stance_model
from rejoinder.records import Passage
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.evidence.candidates import Candidate, search_candidates
from rejoinder.text.terms import search_terms

Side = Literal["against", "for"]

ROUND = 16  # statements that the stance model reads before the rest are ranked again
QUEUE = 400  # candidates that are kept for a point
POINT_WEIGHT = 3.0  # for holding all the words that a point has and the claim lacks
LEAN_WEIGHT = 0.8  # for being in an article whose other statements took the wanted side
QUALITY_WEIGHT = 2.0
MAX_OVERLAP = 0.6  # the share of its terms that a statement may have in common with another


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    point: str  # the claim, reason or last turn that it bears on
    confidence: float  # the stance model's probability of its side
    relevance: float  # the reranker's logit
    merit: float


@dataclass(frozen=True)
class Findings:
    searched: Sequence[Passage]
    sides: dict[Side, list[Finding]]  # best first


class EvidenceFinder:
    def __init__(self, settings: Settings, device: str) -> None:
        own = self._settings = settings.rebuttal
        self._stance = stance_model(settings.stance, device)
        self._reranker = Reranker(
            "rebuttal.reranker", own.reranker, device, settings.stance.quantised
        )

    def find(
        self,
        retriever: Retriever,
        points: Points,
        sides: Sequence[Side],
        allows: Callable[[Candidate], bool] = lambda _: True,
    ) -> Findings:
        others = [points.latest] if points.latest else points.reasons
        queries = [points.claim, *(f"{points.claim} {point}" for point in others)]
        searched, candidates = search_candidates(retriever, queries, self._settings)
        judged: dict[Pair, Stance] = {}
        found = {}
        for side in sides:
            reading = _Reading(self._stance.judge, judged, side, self._settings.confidence)
            taking = [
                (point, candidate)
                for point, budget in self._budgets(points, others)
                for candidate in reading.read(
                    point, _queue(point, points, candidates, allows), budget
                )
            ]
            found[side] = self._checked(points, taking, reading)
        return Findings(searched, found)

    def _budgets(self, points: Points, others: Sequence[str]) -> Iterator[tuple[str, int]]:
        """How many statements to read for each point. The last turn gets most, else the claim."""
        total = self._settings.statements
        shared = total * (2 if points.latest else 1) // 3 if others else 0
        yield points.claim, total - shared
        yield from ((point, shared // len(others)) for point in others)

    def _checked(
        self, points: Points, taking: list[tuple[str, Candidate]], reading: "_Reading"
    ) -> list[Finding]:
        """Those that keep to the side on the claim itself, and that are on the subject."""
        settings = self._settings
        taking.sort(key=lambda one: -reading.confidence(*one) - 0.02 * one[1].promise)
        shortlist = taking[: settings.shortlist]
        reading.judge(points.claim, [candidate for _, candidate in shortlist])
        loyal = [(point, c) for point, c in shortlist if reading.lean(points.claim, c) > 0]
        relevance = self._reranker.logits([(_query(points, p), _in_context(c)) for p, c in loyal])
        findings = [
            Finding(
                candidate,
                point,
                confidence := reading.confidence(point, candidate),
                relevant,
                relevant
                + settings.contradiction_weight * math.log(confidence)
                + QUALITY_WEIGHT * reading.stance(point, candidate).quality,
            )
            for (point, candidate), relevant in zip(loyal, relevance, strict=True)
            if relevant >= settings.relevance
        ]
        return _varied(sorted(findings, key=lambda finding: -finding.merit))


class _Reading:
    """The stance model's verdicts so far, seen from one side."""

    def __init__(
        self,
        model: Callable[[Sequence[Pair]], list[Stance]],
        judged: dict[Pair, Stance],
        side: Side,
        least: float,
    ) -> None:
        self._model, self._judged, self._side, self._least = model, judged, side, least

    def read(self, point: str, queue: dict[Candidate, float], budget: int) -> Iterator[Candidate]:
        """Those that take the side. An article keeps to one, so each round guides the next."""
        leans: dict[str, float] = defaultdict(float)
        for start in range(0, budget, ROUND):
            ranked = sorted(
                queue, key=lambda c: -queue[c] - LEAN_WEIGHT * math.tanh(leans[c.passage.url])
            )
            self.judge(point, batch := ranked[: min(ROUND, budget - start)])
            for candidate in batch:
                del queue[candidate]
                leans[candidate.passage.url] += self.lean(point, candidate)
                if self.confidence(point, candidate) >= self._least:
                    yield candidate

    def judge(self, point: str, candidates: Sequence[Candidate]) -> None:
        pairs = [p for c in candidates if (p := Pair(point, c.text)) not in self._judged]
        self._judged.update(zip(pairs, self._model(pairs), strict=True))

    def stance(self, point: str, candidate: Candidate) -> Stance:
        return self._judged[Pair(point, candidate.text)]

    def confidence(self, point: str, candidate: Candidate) -> float:
        stance = self.stance(point, candidate)
        return stance.opposes if self._side == "against" else stance.supports

    def lean(self, point: str, candidate: Candidate) -> float:
        """From 1 for this side to -1 for the other."""
        stance = self.stance(point, candidate)
        return (stance.opposes - stance.supports) * (1 if self._side == "against" else -1)


def is_near_copy(terms: frozenset[str], other: frozenset[str]) -> bool:
    return len(terms & other) > MAX_OVERLAP * min(len(terms), len(other))


def _queue(
    point: str, points: Points, candidates: Sequence[Candidate], allows: Callable[[Candidate], bool]
) -> dict[Candidate, float]:
    own = set(search_terms(point)) - set(search_terms(points.claim))
    promise = {
        c: c.promise + POINT_WEIGHT * len(own & c.terms) / (len(own) or 1) for c in candidates
    }
    best = sorted(candidates, key=lambda candidate: -promise[candidate])
    return {candidate: promise[candidate] for candidate in islice(filter(allows, best), QUEUE)}


def _query(points: Points, point: str) -> str:
    return point if point == points.claim else f"{points.claim} {point}"


def _in_context(candidate: Candidate) -> str:
    """Evidence often does not name its subject, and its title does."""
    return (
        f"{candidate.passage.title}: {candidate.text}"
        if candidate.passage.title
        else candidate.text
    )


def _varied(findings: list[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in findings:
        if not any(is_near_copy(finding.candidate.terms, k.candidate.terms) for k in kept):
            kept.append(finding)
    return kept
