"""Planned styles against the target's, sentence by sentence, beside always the commonest."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from rejoinder.evaluate.scores.groups import PLANS
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.scorer import Score, TextScorer, Values
from rejoinder.store.schemas import STYLES


def _measure(samples: Sequence[Sample]) -> Values:
    counts = Counter(chain.from_iterable(sample.target_styles for sample in samples))
    commonest = max(STYLES, key=counts.__getitem__)

    def accuracy(planned: Sequence[str], sample: Sample) -> float:
        right = [
            ours == theirs for ours, theirs in zip(planned, sample.target_styles, strict=False)
        ]
        return 100 * fmean(right) if right else math.nan

    return {
        "style_accuracy": [accuracy(s.output_styles, s) for s in samples],
        "commonest_style_accuracy": [
            accuracy([commonest] * len(s.output_styles), s) for s in samples
        ],
    }


SCORER = TextScorer(
    scores=(
        Score("style_accuracy", "Style accuracy", PLANS),
        Score("commonest_style_accuracy", "Commonest style", PLANS, ranked=False),
    ),
    measure=_measure,
    version=0,
)
