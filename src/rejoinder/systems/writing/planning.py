"""The evidence for a plan: which statement backs the counter-claim, and which each point."""

from collections.abc import Sequence

from rejoinder.models.stance import Pair
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import EvidenceFinder, Finding

CONSIDERED = 8  # of the best findings
LEAST_CONFIDENCE = 0.68  # an argument can do without evidence, but not with the wrong side's
LEAST_BACKING = 0.5  # the stance model's probability that a statement is for the counter-claim
LEAST_FIT = -3.0  # the reranker's logit, for a statement to be on a point's own subject
FIT_WEIGHT = 0.15


def backing(
    plan: Sequence[str], findings: Sequence[Finding], finder: EvidenceFinder, most: int
) -> dict[str, Candidate]:
    """For some of the plan's lines, a statement each, and `most` in all.

    The findings are against the opinion. A second reading, against the counter-claim, catches
    many that only seemed so.
    """
    counter, *points = plan
    best = [finding for finding in findings if finding.confidence >= LEAST_CONFIDENCE][:CONSIDERED]
    stances = finder.stance.judge([Pair(counter, finding.candidate.text) for finding in best])
    left = [one for one, st in zip(best, stances, strict=True) if st.supports >= LEAST_BACKING]
    pairs = [(point, finding) for point in points for finding in left]
    fits = finder.reranker.logits([(point, finding.candidate.text) for point, finding in pairs])
    merits = {
        (point, finding.candidate): finding.merit + FIT_WEIGHT * fit
        for (point, finding), fit in zip(pairs, fits, strict=True)
        if fit >= LEAST_FIT
    }
    backed: dict[str, Candidate] = {}
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    for line, candidate in [*ranked, *((counter, finding.candidate) for finding in left)]:
        if len(backed) < most and line not in backed and candidate not in backed.values():
            backed[line] = candidate
    return backed
