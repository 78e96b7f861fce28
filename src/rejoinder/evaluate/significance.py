"""Bootstrap intervals and paired approximate randomisation, both by whole threads.

Every score is a function of statistics that add up: BLEU's six counts, or else a total and a number
of samples. Resampling threads is then one product of matrices.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rejoinder.evaluate.scores.bleu import bleu_of_sums

Floats = NDArray[np.float64]
Sums = Mapping[str, NDArray[Any]]  # by score: [rows, statistics], a row being a sample or a thread

CONFIDENCE = 95
RESAMPLES = 2000
_BLOCK_CELLS = 2**21  # of the matrix of draws by threads
ROUNDING = 1e-9  # a tie must not be lost to the order of additions


def mean_statistics(values: ArrayLike) -> Floats:
    """[samples, 2] for a score that is a mean. NaN marks a sample that has no such score."""
    scores = np.asarray(values, dtype=np.float64)
    return np.stack([np.nan_to_num(scores), ~np.isnan(scores)], 1)


def score_of(sums: NDArray[Any]) -> Floats:
    """[..., statistics] to [...]."""
    if sums.shape[-1] > 2:
        return bleu_of_sums(sums)
    means: Floats = sums[..., 0] / np.maximum(sums[..., 1], 1)
    return means


def by_thread(samples: Sums, threads: ArrayLike) -> dict[str, Floats]:
    """A row for each thread, in the order of their ids. Scores that no sample has are left out."""
    names, thread_of = np.unique(np.asarray(threads), return_inverse=True)
    return {
        name: np.stack([np.bincount(thread_of, column, len(names)) for column in rows.T], 1)
        for name, rows in samples.items()
        if rows.any()
    }


def scores_of(threads: Sums) -> dict[str, float]:
    return {name: float(score_of(rows.sum(0))) for name, rows in threads.items()}


def intervals(threads: Sums, seed: int = 0) -> dict[str, list[float]]:
    """Percentile intervals, for the scores that more than one thread has."""
    varied = {name: rows for name, rows in threads.items() if rows.any(1).sum() > 1}
    count = max(map(len, varied.values()), default=1)
    random = np.random.default_rng(seed)
    drawn: dict[str, list[float]] = {name: [] for name in varied}
    for size in _blocks(RESAMPLES, count):
        times = random.multinomial(count, np.full(count, 1 / count), size).astype(np.float64)
        for name, rows in varied.items():
            sums = times @ rows
            drawn[name] += score_of(sums[sums.any(1)]).tolist()
    ends = [(100 - CONFIDENCE) / 2, (100 + CONFIDENCE) / 2]
    return {name: np.percentile(scores, ends).tolist() for name, scores in drawn.items()}


def p_values(ours: Sums, theirs: Sums, shuffles: int, seed: int = 0) -> dict[str, float]:
    """Two-sided, for each score that both have. The rows of both are the same threads."""
    as_large = {name: 0 for name in ours if name in theirs}
    count = max(map(len, ours.values()), default=1)
    random = np.random.default_rng(seed)
    for size in _blocks(shuffles, count):
        swaps = random.integers(2, size=(size, count), dtype=np.bool_).astype(np.float64)
        for name in as_large:
            our_sum, their_sum = ours[name].sum(0), theirs[name].sum(0)
            observed = abs(score_of(our_sum) - score_of(their_sum))
            moved = swaps @ (theirs[name] - ours[name])
            gaps = abs(score_of(our_sum + moved) - score_of(their_sum - moved))
            as_large[name] += int((gaps >= observed - ROUNDING).sum())
    return {name: (times + 1) / (shuffles + 1) for name, times in as_large.items()}


def _blocks(draws: int, threads: int) -> Iterator[int]:
    size = max(_BLOCK_CELLS // threads, 1)
    return (min(size, draws - done) for done in range(0, draws, size))
