"""Which of the statements that were found a reply may use, and which it does."""

from collections.abc import Callable

from rejoinder.corpus.points import Points
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import Finding, is_near_copy
from rejoinder.systems.quoting import quotable
from rejoinder.systems.system import Request
from rejoinder.text.sentences import split_sentences
from rejoinder.text.terms import search_terms
from rejoinder.text.tokens import tokenized

SURE = 0.66  # the confidence that a reply asks of its quotes
MIN_TERMS = 5  # a shorter sentence of the debate is too like any other to rule a quote out


def allowed(request: Request) -> Callable[[Candidate], bool]:
    """A statement must hold no banned phrase, and be no near copy of what has been said."""
    allows = quotable(request)
    sentences = (s for turn in request.debate.history for s in split_sentences(turn.text))
    said = [t for t in map(frozenset, map(search_terms, sentences)) if len(t) >= MIN_TERMS]
    return lambda candidate: (
        allows(tokenized(candidate.text))
        and not any(is_near_copy(candidate.terms, terms) for terms in said)
    )


def surest(findings: list[Finding], least: float) -> list[Finding]:
    """Those of at least this confidence, or for want of any, the best of the others."""
    return [finding for finding in findings if finding.confidence >= least] or findings[:1]


def best_by_point(points: Points, findings: list[Finding], most: int) -> list[Finding]:
    """The best for each point and then the best of the rest, in the order of the points.

    Where the last turn can be answered, the reply keeps to that.
    """
    findings = [f for f in findings if f.point == points.latest] or findings
    findings = surest(findings, SURE)
    order = [points.latest, points.claim, *points.reasons]
    firsts = {finding.point: finding for finding in reversed(findings)}
    ranked = sorted(findings, key=lambda finding: finding is not firsts[finding.point])
    return sorted(ranked[:most], key=lambda finding: order.index(finding.point))
