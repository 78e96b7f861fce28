"""Krippendorff's alpha: 1 for raters who always agree, and 0 for chance."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

Level = Literal["nominal", "ordinal", "interval"]


def alpha(units: Iterable[Sequence[int]], level: Level) -> float | None:
    """Each unit lists the scores that it was given, so a missing rating is simply absent.

    With o[c, k] the pairs of scores c and k within units, each weighing 1 / (unit's size - 1),
    n[c] the count of c, N their sum and d a squared distance:

        alpha = 1 - (N - 1) sum(o[c, k] d[c, k]) / sum(n[c] n[k] d[c, k])

    It is undefined unless the units that have several scores hold two different values.
    """
    paired = [scores for scores in units if len(scores) > 1]
    values = sorted({score for scores in paired for score in scores})
    if len(values) < 2:
        return None
    counts = np.array([[scores.count(value) for value in values] for scores in paired])
    totals = counts.sum(axis=0)
    # Its diagonal also pairs a score with itself, which is harmless at a distance of 0.
    coincidences = counts.T @ (counts / (counts.sum(axis=1, keepdims=True) - 1))
    places = totals.cumsum() - totals / 2 if level == "ordinal" else np.array(values)
    gaps = np.subtract.outer(places, places)
    distances = gaps != 0 if level == "nominal" else gaps**2
    observed = (coincidences * distances).sum()
    expected = (np.outer(totals, totals) * distances).sum() / (totals.sum() - 1)
    return float(1 - observed / expected)
