"""How much of its plan a reply says."""

import math
from collections.abc import Sequence
from statistics import fmean

from rejoinder.evaluate.scores.groups import PLANS
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.scorer import Score, TextScorer, Values


def _measure(samples: Sequence[Sample]) -> Values:
    said = (sample.phrases_said for sample in samples)
    return {"phrases_said": [100 * fmean(own) if own else math.nan for own in said]}


SCORER = TextScorer(
    scores=(Score("phrases_said", "Phrases said, %", PLANS, digits=1, headline=False),),
    measure=_measure,
)
