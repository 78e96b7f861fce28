"""The evidence for a plan: which statements are worth citing, and which line each then backs."""

from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from statistics import fmean, geometric_mean

from rejoinder.config.settings import Settings
from rejoinder.corpus.points import Points
from rejoinder.models.pretrained.reranker import Reranker
from rejoinder.models.stance import Pair
from rejoinder.models.stance.model import StanceModel
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.evidence.candidates import Candidate, search_candidates
from rejoinder.systems.evidence.finder import is_near_copy
from rejoinder.systems.evidence.screening import screened
from rejoinder.systems.writing.clarity import is_prose, is_vague
from rejoinder.systems.writing.facts import lacks_every_name
from rejoinder.systems.writing.premises import QUOTED_WORDS, Premise
from rejoinder.text.terms import search_terms

CONSIDERED = 8  # statements that get a second reading
CONFIRMED = 4  # of those, that the larger stance model reads too
# A worth is each model's chance that a statement is on the writer's side, times its quality.
LEAST_WORTH = 0.45
FURTHER_WORTH = 0.7  # a reply that has a source gains less by another, and risks as much
VAGUE_SHARE, LONG_SHARE = 0.75, 0.9  # of its worth, that such a statement keeps
LEAST_FIT, LEAST_LATER_FIT = -5.0, -1.0  # the reranker's logit, for a statement and a line
FIT_WEIGHT = 0.2
TERM_WEIGHT, MOST_TERMS = 0.4, 3  # for each word shared with a line, other than the subject's
COUNTER_COST = 1.2  # evidence reads better after a point than after the counter-claim

Fits = dict[Candidate, dict[str, float]]  # to each line


class Citer:
    """Most statements that take a side make poor citations: they say who holds a view, not why.

    Its stance model has learnt the difference, as a statement's quality.
    """

    def __init__(self, settings: Settings, device: str, stance: StanceModel) -> None:
        self._stance = stance
        self._settings, quantised = settings.rebuttal, settings.stance.quantised
        self._model = StanceModel("writer.citer", settings.writer.citer, device, quantised)
        self._reranker = Reranker("rebuttal.reranker", self._settings.reranker, device, quantised)

    def fitted(
        self,
        retriever: Retriever,
        points: Points,
        plan: Sequence[str],
        pins: Sequence[str],
        allows: Callable[[Candidate], bool],
    ) -> Fits:
        """The best first. The plan starts with its counter-claim, or its answer to a turn."""
        asked = [points.claim, *map(points.in_context, [*points.besides_claim, *pins]), *plan]
        _, candidates = search_candidates(retriever, asked, self._settings)
        worths = self._worths(
            points, plan[0], candidates, lambda c: _suits(c, points) and allows(c)
        )
        fits: Fits = {}
        for one in sorted(worths, key=lambda one: -worths[one]):
            is_new = not any(is_near_copy(one.terms, other.terms) for other in fits)
            if is_new and worths[one] >= (FURTHER_WORTH if fits else LEAST_WORTH):
                logits = self._reranker.logits([(line, one.text) for line in plan])
                if max(logits) >= (LEAST_LATER_FIT if points.latest else LEAST_FIT):
                    fits[one] = _fits(one, plan, logits)
        return fits

    def _worths(
        self,
        points: Points,
        counter: str,
        candidates: Sequence[Candidate],
        allows: Callable[[Candidate], bool],
    ) -> dict[Candidate, float]:
        """A statement must be for the counter-claim and against the claim, as either can err."""
        total = self._settings.statements
        leads = screened(self._model, "for", Points(counter), candidates, allows, total)
        firsts = {lead.candidate: lead.chance * lead.quality for lead in leads}
        shares = {one: _share(one.text, counter) for one in firsts}
        best = sorted(firsts, key=lambda one: -firsts[one] * shares[one])[:CONSIDERED]
        seconds = self._model.judge([Pair(points.claim, one.text) for one in best])
        worths = {
            one: shares[one] * geometric_mean([firsts[one], second.opposes * second.quality])
            for one, second in zip(best, seconds, strict=True)
        }
        return {
            one: worths[one] * self._chance(points, counter, one.text)
            for one in sorted(worths, key=lambda one: -worths[one])[:CONFIRMED]
            if worths[one] >= LEAST_WORTH
        }

    def _chance(self, points: Points, counter: str, statement: str) -> float:
        ours, theirs = self._stance.judge([Pair(counter, statement), Pair(points.whole, statement)])
        return fmean([ours.supports, theirs.opposes])


def _suits(candidate: Candidate, points: Points) -> bool:
    """To the models, an embargo on Syria is much the same subject as one on Cuba."""
    source = f"{candidate.passage.title} {candidate.passage.text}"
    return is_prose(candidate.text) and not lacks_every_name(source, points.claim)


def _share(statement: str, counter: str) -> float:
    """A long statement must be shortened, which is slow and can garble it."""
    is_long = len(statement.split()) > QUOTED_WORDS
    return (VAGUE_SHARE if is_vague(statement, counter) else 1) * (LONG_SHARE if is_long else 1)


def _fits(candidate: Candidate, plan: Sequence[str], logits: Sequence[float]) -> dict[str, float]:
    own = candidate.terms.difference(search_terms(plan[0]))
    return {
        line: FIT_WEIGHT * logit
        + TERM_WEIGHT * min(len(own.intersection(search_terms(line))), MOST_TERMS)
        - COUNTER_COST * (line == plan[0])
        for line, logit in zip(plan, logits, strict=True)
    }


def placed(
    plan: Sequence[str], premises: Mapping[Candidate, Premise], fits: Fits
) -> dict[str, Premise]:
    """A line for each, so that they fit best all together."""

    def fit(lines: Sequence[str]) -> float:
        return sum(fits[one][line] for one, line in zip(premises, lines, strict=True))

    best = max(permutations(plan, len(premises)), key=fit)
    return dict(zip(best, premises.values(), strict=True))
