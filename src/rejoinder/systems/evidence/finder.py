"""From an opinion's points to the statements that models judge to take a side on them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points
from rejoinder.models.pretrained.reranker import Reranker
from rejoinder.models.stance import Pair, Side
from rejoinder.models.stance.model import StanceModel, stance_model
from rejoinder.records import Passage
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.evidence.candidates import Candidate, search_candidates
from rejoinder.systems.evidence.confidence import confidence, prospect, quotability, standing
from rejoinder.systems.evidence.screening import Lead, screened

LEAST_CHANCE = 0.05  # by the quick model, for the careful one to read a statement at all
BRIEF_SHARE = 0.6  # of the shortlist, which the careful model reads for a reply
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
        self._reranker = Reranker("rebuttal.reranker", own.reranker, device, stance.quantised)
        self._screener = StanceModel("stance.screener", stance.screener, device, stance.quantised)
        self._stance = stance_model(stance, device)

    def find(
        self,
        retriever: Retriever,
        points: Points,
        sides: Sequence[Side],
        allows: Callable[[Candidate], bool] = lambda _: True,
    ) -> Findings:
        """One side is sought for a reply, which needs only the few best, so less is read."""
        own = self._settings
        queries = [points.claim, *(points.in_context(p) for p in points.besides_claim)]
        searched, candidates = search_candidates(retriever, queries, own)
        enough = math.ceil(BRIEF_SHARE * own.shortlist) if len(sides) == 1 else own.shortlist
        found = {}
        for side in sides:
            leads = screened(self._screener, side, points, candidates, allows, own.statements)
            shortlist = self._reread(side, points, self._on_subject(points, leads))
            best = sorted(shortlist, key=standing, reverse=True)[:enough]
            found[side] = _varied(self._judged(side, points, best))
        return Findings(searched, found)

    def _on_subject(self, points: Points, leads: list[Lead]) -> list[Lead]:
        """The shortlist. The reranker reads no more than it takes to fill that."""
        own = self._settings
        likely = [lead for lead in leads if lead.chance >= LEAST_CHANCE]
        left = sorted(likely, key=prospect, reverse=True)[: 2 * own.shortlist]
        kept: list[Lead] = []
        while batch := left[: own.shortlist - len(kept)]:
            del left[: len(batch)]
            pairs = [(points.in_context(lead.point), _with_title(lead.candidate)) for lead in batch]
            logits = zip(batch, self._reranker.logits(pairs), strict=True)
            kept += [replace(lead, relevance=fit) for lead, fit in logits if fit >= own.relevance]
        return kept

    def _reread(self, side: Side, points: Points, leads: list[Lead]) -> list[Lead]:
        """What seems to deny one point may well agree with the opinion as a whole."""
        if points.whole == points.claim:
            return leads
        stances = self._screener.judge([Pair(points.whole, lead.candidate.text) for lead in leads])
        return [
            replace(lead, other_chance=max(lead.other_chance, st.chance(side) - st.lean(side)))
            for lead, st in zip(leads, stances, strict=True)
        ]

    def _judged(self, side: Side, points: Points, leads: list[Lead]) -> list[Finding]:
        """Those that take the side on their point, and do not desert it on the claim."""
        own = self._settings

        def readings(lead: Lead) -> list[Pair]:
            return [Pair(c, lead.candidate.text) for c in (lead.point, points.claim, points.whole)]

        pairs = list(dict.fromkeys(pair for lead in leads for pair in readings(lead)))
        judged = dict(zip(pairs, self._stance.judge(pairs), strict=True))
        findings = []
        for lead in leads:
            on_point, on_claim, _ = stances = [judged[pair] for pair in readings(lead)]
            sure = confidence(lead, [stance.chance(side) for stance in stances])
            if on_point.label == side and on_claim.lean(side) > 0 and sure >= own.confidence:
                merit = own.contradiction_weight * math.log(sure) + on_point.quality
                merit += quotability(lead.candidate.text)
                findings.append(Finding(lead.candidate, lead.point, sure, merit))
        return findings


def is_near_copy(terms: frozenset[str], other: frozenset[str]) -> bool:
    return len(terms & other) > MAX_OVERLAP * min(len(terms), len(other))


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
