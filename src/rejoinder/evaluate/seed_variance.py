"""Intervals and tests for a mean over seeds, in which both the seeds and the threads are chance.

A few seeds are too few to resample: three against three can be shuffled in only ten ways. So the
variance of a mean, or of a difference of means, is estimated as

    V = V_seeds + max(V_threads - V_both, 0)

V_seeds is from the seeds' spread, and V_threads from a jackknife over threads. Each holds V_both,
the noise of one seed on one thread, which must count once. Student's t then has Satterthwaite's
degrees of freedom.
"""

import numpy as np
from scipy.special import stdtr, stdtrit

from rejoinder.evaluate.significance import CONFIDENCE, ROUNDING, Floats, score_of


def interval_over_seeds(sums: Floats) -> list[float]:
    """`sums` is [seeds, threads, statistics]."""
    mean, error, freedom = _estimate(sums, np.zeros_like(sums[:1]), lone_seed=False)
    reach = float(stdtrit(freedom, (100 + CONFIDENCE) / 200)) * error
    floor = 0.0 if sums.min() >= 0 else -np.inf
    return [max(mean - reach, floor), mean + reach]


def p_over_seeds(ours: Floats, theirs: Floats, lone_seed: bool = False) -> float:
    """Two-sided, on the same threads.

    A side with one run counts as fixed. With `lone_seed` it is one draw, which is taken to vary as
    much as the other side's do.
    """
    gap, error, freedom = _estimate(ours, theirs, lone_seed)
    if abs(gap) < ROUNDING:
        return 1.0
    return float(2 * stdtr(freedom, -abs(gap) / max(error, ROUNDING)))


def _estimate(ours: Floats, theirs: Floats, lone_seed: bool) -> tuple[float, float, float]:
    """The difference of the means, its standard error, and that error's degrees of freedom."""
    scores = [score_of(sums.sum(1)) for sums in (ours, theirs)]  # [seeds]
    left_out = [score_of(sums.sum(1, keepdims=True) - sums) for sums in (ours, theirs)]
    parts, both = [], 0.0  # each part is a variance, with its degrees of freedom
    for own, without in zip(scores, left_out, strict=True):
        if (seeds := len(own)) > 1:
            weight = 1 / seeds + lone_seed
            parts.append((weight * float(own.var(ddof=1)), seeds - 1))
            both += weight * sum(map(_jackknife, without - without.mean(0))) / (seeds - 1)
    threads = _jackknife(left_out[0].mean(0) - left_out[1].mean(0))
    parts.append((max(threads - both, 0), max(ours.shape[1] - 1, 1)))
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / count for part, count in parts) if variance else 1
    return float(scores[0].mean() - scores[1].mean()), variance**0.5, freedom


def _jackknife(left_out: Floats) -> float:
    """A score's variance, from its values without each thread in turn."""
    return (len(left_out) - 1) * float(left_out.var())
