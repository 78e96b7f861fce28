"""The evidence for a plan: which statements are worth a reading, and which line each then backs."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

from rejoinder.models.stance import Pair
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import EvidenceFinder, Finding
from rejoinder.systems.writing.facts import lacks_every_name
from rejoinder.systems.writing.premises import QUOTED_WORDS, Premise
from rejoinder.text.terms import search_terms

CONSIDERED = 8  # of the best findings
LEAST_BACKING = 0.25  # the stance model's probability that a statement is for the counter-claim
BACKING_WEIGHT = 1.5
LEAST_FIT = -5.0  # the reranker's logit. Below it, a statement is unclear away from its article
FIT_WEIGHT = 0.15  # of the reranker's logit, for a statement and a line
TERM_WEIGHT, MOST_TERMS = 0.3, 3  # for each word that they share, other than the subject's
LONG_COST = 0.6  # a long statement must be shortened, which is slow and can fail
VAGUE_COST = 1.5  # for an "it" or "this" that comes before any word of the subject
COUNTER_COST = 0.9  # evidence reads better after a point than after the counter-claim

_POINTER = re.compile(r"\b(?:it|this)\b(?! (?:is|was) \w+ (?:that|to)\b)", re.IGNORECASE)

Fits = dict[Candidate, dict[str, float]]  # to each line


def fitted(
    plan: Sequence[str], claim: str, findings: Sequence[Finding], finder: EvidenceFinder
) -> Fits:
    """The best first. A second reading, against the counter-claim, catches false friends."""
    counter = plan[0]
    best = [one for one in findings if not _is_elsewhere(one.candidate, claim)][:CONSIDERED]
    stances = finder.stance.judge([Pair(counter, finding.candidate.text) for finding in best])
    merits = {
        one.candidate: one.merit
        + BACKING_WEIGHT * stance.supports
        - LONG_COST * (len(one.candidate.text.split()) > QUOTED_WORDS)
        - VAGUE_COST * is_vague(one.candidate.text, counter)
        for one, stance in zip(best, stances, strict=True)
        if stance.supports >= LEAST_BACKING
    }
    pairs = [(line, candidate) for candidate in merits for line in plan]
    logits = finder.reranker.logits([(line, candidate.text) for line, candidate in pairs])
    fits: Fits = {candidate: {} for candidate in merits}
    for (line, candidate), logit in zip(pairs, logits, strict=True):
        shared = candidate.terms.intersection(search_terms(line)).difference(search_terms(counter))
        fits[candidate][line] = (
            FIT_WEIGHT * logit
            + TERM_WEIGHT * min(len(shared), MOST_TERMS)
            - COUNTER_COST * (line == counter)
        )
    clear = {one for (_, one), logit in zip(pairs, logits, strict=True) if logit >= LEAST_FIT}
    ranked = sorted(merits, key=lambda one: -merits[one] - max(fits[one].values()))
    return {candidate: fits[candidate] for candidate in ranked if candidate in clear}


def is_vague(statement: str, counter: str) -> bool:
    """As in "They praised it", where only the article says what was praised."""
    before, *after = _POINTER.split(statement, maxsplit=1)
    return bool(after) and set(search_terms(before)).isdisjoint(search_terms(counter))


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
