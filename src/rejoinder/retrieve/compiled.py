"""The embedded index with a compiled search, for the many queries of the stage `retrieve`.

It gives the same hits as `PassageIndex`, faster for the best few, but takes seconds to compile.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rejoinder.retrieve.embedded import UNITS, PassageIndex
from rejoinder.retrieve.postings import Integers

WINDOW = 4096  # passages scored at a time: their sums fit in a core's first cache


class CompiledIndex(PassageIndex):
    def _best(self, stems: Integers, limit: int) -> list[tuple[int, int]]:
        best = np.zeros((min(limit, len(self._ids)), 2), np.uint64)
        starts, ends = self._starts[stems], self._starts[stems + 1]
        _rank(self._passages, self._scores, starts, ends, self._ids, best)
        return [(units - 1, passage_id) for units, passage_id in best.tolist() if units]


@njit()
def _rank(
    passages: NDArray[np.int32],
    scores: NDArray[np.float32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    ids: NDArray[np.uint64],
    best: NDArray[np.uint64],
) -> None:
    """Add up the postings from each of `starts` to its end, and fill `best` as `_offer` does.

    No posting is skipped: a sentence's stems are so common that MaxScore saves only a quarter.
    Unsigned indices spare the loop a test for negative ones.
    """
    sums = np.zeros(WINDOW, np.float32)
    for first in range(0, len(ids), WINDOW):
        top = np.float32(0)
        for stem in range(len(starts)):
            at, end = starts[stem], ends[stem]
            while at < end and passages[np.uint64(at)] < first + WINDOW:
                slot = np.uint64(passages[np.uint64(at)] - first)
                total = sums[slot] + scores[np.uint64(at)]
                sums[slot], top = total, max(top, total)
                at += 1
            starts[stem] = at
        if top and _units(top) >= best[-1, 0]:
            for place in range(WINDOW):
                if sums[place] and _units(sums[place]) >= best[-1, 0]:
                    _offer(best, _units(sums[place]), ids[first + place])
        for place in range(WINDOW):  # far faster here than assigning to a slice
            sums[place] = 0


@njit()
def _units(score: np.float32) -> np.uint64:
    """One more than the rounded score, so that 0 stands for no hit."""
    return np.uint64(np.float64(score) * UNITS + 1.5)


@njit()
def _offer(best: NDArray[np.uint64], units: np.uint64, passage_id: np.uint64) -> None:
    """Keep `best` the highest pairs of units and id so far, in order. Ties go to the lower id."""
    for row in range(len(best)):
        if units > best[row, 0] or (units == best[row, 0] and passage_id < best[row, 1]):
            best[row, 0], units = units, best[row, 0]
            best[row, 1], passage_id = passage_id, best[row, 1]
