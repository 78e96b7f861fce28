"""From an opinion's points to the statements that models judge to take a side on them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points
from rejoinder.models.pretrained.reranker import Reranker
from rejoinder.models.stance import Pair, Side
from rejoinder.models.stance.model import StanceModel, stance_model
from rejoinder.records import Passage
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.evidence.candidates import Candidate, search_candidates
from rejoinder.systems.evidence.confidence import confidence, prospect
from rejoinder.systems.evidence.screening import Lead, screened
from rejoinder.text.prose import prose_sentences

LEAST_CHANCE = 0.05  # by the quick model, for the careful one to read a statement at all
EASY_WORDS = 32
WORD_COST, SENTENCE_COST = 0.02, 0.5
MAX_OVERLAP = 0.6  # the share of its terms that a statement may have in common with another


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    point: str  # the claim, reason or last turn that it bears on
    confidence: float  # that it takes the side
    merit: float


@dataclass(frozen=True)
class Findings:
    searched: Sequence[Passage]
    sides: dict[Side, list[Finding]]  # best first


class EvidenceFinder:
    """Each step is slower than the last, and reads fewer: search, screen, rerank, judge."""

    def __init__(self, settings: Settings, device: str) -> None:
        own, stance = settings.rebuttal, settings.stance
        self._settings = own
        self.reranker = Reranker("rebuttal.reranker", own.reranker, device, stance.quantised)
        self._screener = StanceModel("stance.screener", stance.screener, device, stance.quantised)
        self.stance = stance_model(stance, device)

    def find(
        self,
        retriever: Retriever,
        points: Points,
        sides: Sequence[Side],
        allows: Callable[[Candidate], bool] = lambda _: True,
        hints: Sequence[str] = (),
    ) -> Findings:
        """`hints` are more queries, such as what the other side might say."""
        own = self._settings
        queries = [points.claim, *(points.in_context(p) for p in points.besides_claim), *hints]
        searched, candidates = search_candidates(retriever, queries, own)
        found = {}
        for side in sides:
            leads = screened(self._screener, side, points, candidates, allows, own.statements)
            found[side] = _varied(self._judged(side, points, self._on_subject(points, leads)))
        return Findings(searched, found)

    def _on_subject(self, points: Points, leads: list[Lead]) -> list[tuple[Lead, float]]:
        """The shortlist, each with the reranker's logit."""
        own = self._settings
        likely = [lead for lead in leads if lead.chance >= LEAST_CHANCE]
        likely = sorted(likely, key=prospect, reverse=True)[: 2 * own.shortlist]
        logits = self.reranker.logits(
            [(points.in_context(lead.point), _with_title(lead.candidate)) for lead in likely]
        )
        relevant = [one for one in zip(likely, logits, strict=True) if one[1] >= own.relevance]
        return relevant[: own.shortlist]

    def _judged(
        self, side: Side, points: Points, shortlist: list[tuple[Lead, float]]
    ) -> list[Finding]:
        """Those that take the side on their point, and do not desert it on the claim."""
        own = self._settings
        pairs = {
            Pair(claim, lead.candidate.text): None
            for lead, _ in shortlist
            for claim in (lead.point, points.claim)
        }
        judged = dict(zip(pairs, self.stance.judge(list(pairs)), strict=True))
        findings = []
        for lead, relevance in shortlist:
            on_point, on_claim = (
                judged[Pair(claim, lead.candidate.text)] for claim in (lead.point, points.claim)
            )
            sure = confidence(lead, relevance, on_point.chance(side), on_claim.chance(side))
            if on_point.label == side and on_claim.lean(side) > 0 and sure >= own.confidence:
                merit = own.contradiction_weight * math.log(sure) + on_point.quality
                merit -= _unwieldiness(lead.candidate.text)
                findings.append(Finding(lead.candidate, lead.point, sure, merit))
        return findings


def is_near_copy(terms: frozenset[str], other: frozenset[str]) -> bool:
    return len(terms & other) > MAX_OVERLAP * min(len(terms), len(other))


def _unwieldiness(statement: str) -> float:
    """A long statement, or one that needs the sentence before, makes a worse quote."""
    extra_words = max(len(statement.split()) - EASY_WORDS, 0)
    return WORD_COST * extra_words + SENTENCE_COST * (len(prose_sentences(statement)) - 1)


def _with_title(candidate: Candidate) -> str:
    """Evidence often does not name its subject, and its title does."""
    return ": ".join(filter(None, [candidate.passage.title, candidate.text]))


def _varied(findings: list[Finding]) -> list[Finding]:
    """Best first, without the near copies of a better one."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: -finding.merit):
        if not any(is_near_copy(finding.candidate.terms, k.candidate.terms) for k in kept):
            kept.append(finding)
    return kept
