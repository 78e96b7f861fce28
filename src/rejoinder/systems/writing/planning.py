"""The evidence for a plan: which statements are worth a reading, and which line each then backs."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from rejoinder.models.stance import Pair
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import EvidenceFinder, Finding
from rejoinder.systems.writing.clarity import is_prose, is_vague
from rejoinder.systems.writing.facts import lacks_every_name
from rejoinder.systems.writing.premises import QUOTED_WORDS, Premise
from rejoinder.text.terms import search_terms

CONSIDERED = 8  # of the best findings
LEAST_BACKING = 0.25  # the stance model's probability that a statement is for the counter-claim
BACKING_WEIGHT = 2.0
LEAST_FIT, ENOUGH_FIT = -5.0, 3.0  # the reranker's logit, for a statement and a line
FIT_WEIGHT = 0.2
LONG_COST = 1.0  # a long statement must be shortened, which is slow and can garble it
VAGUE_COST = 2.0
LEAST_WORTH = 0.1  # below it, about half of the statements would spoil a reply
TERM_WEIGHT, MOST_TERMS = 0.4, 3  # for each word shared with a line, other than the subject's
COUNTER_COST = 1.2  # evidence reads better after a point than after the counter-claim

Fits = dict[Candidate, dict[str, float]]  # to each line


def fitted(
    plan: Sequence[str], claim: str, findings: Sequence[Finding], finder: EvidenceFinder
) -> Fits:
    """The best first. A second reading, against the counter-claim, catches false friends."""
    counter = plan[0]
    best = [
        one
        for one in findings
        if is_prose(one.candidate.text) and not _is_elsewhere(one.candidate, claim)
    ][:CONSIDERED]
    stances = finder.stance.judge([Pair(counter, finding.candidate.text) for finding in best])
    worths: dict[Candidate, float] = {}
    fits: Fits = {}
    for finding, stance in zip(best, stances, strict=True):
        if stance.supports < LEAST_BACKING:
            continue
        one = finding.candidate
        logits = finder.reranker.logits([(line, one.text) for line in plan])
        worth = (
            finding.merit
            + BACKING_WEIGHT * stance.supports
            + FIT_WEIGHT * min(max(logits), ENOUGH_FIT)
            - LONG_COST * (len(one.text.split()) > QUOTED_WORDS)
            - VAGUE_COST * is_vague(one.text, counter)
        )
        if max(logits) >= LEAST_FIT and worth >= LEAST_WORTH:
            worths[one], fits[one] = worth, _fits(one, plan, logits)
    return {one: fits[one] for one in sorted(worths, key=lambda one: -worths[one])}


def _fits(candidate: Candidate, plan: Sequence[str], logits: Sequence[float]) -> dict[str, float]:
    own = candidate.terms.difference(search_terms(plan[0]))
    return {
        line: FIT_WEIGHT * logit
        + TERM_WEIGHT * min(len(own.intersection(search_terms(line))), MOST_TERMS)
        - COUNTER_COST * (line == plan[0])
        for line, logit in zip(plan, logits, strict=True)
    }


def _is_elsewhere(candidate: Candidate, claim: str) -> bool:
    """To the models, an embargo on Syria is much the same subject as one on Cuba."""
    return lacks_every_name(f"{candidate.passage.title} {candidate.passage.text}", claim)


def placed(
    plan: Sequence[str], premises: Mapping[Candidate, Premise], fits: Fits
) -> dict[str, Premise]:
    """A line for each, so that they fit best all together."""

    def fit(lines: Sequence[str]) -> float:
        return sum(fits[one][line] for one, line in zip(premises, lines, strict=True))

    best = max(permutations(plan, len(premises)), key=fit)
    return dict(zip(best, premises.values(), strict=True))
