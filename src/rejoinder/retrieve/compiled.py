"""The embedded index with a compiled search, for the many queries of the stage `retrieve`.

It gives the same hits as `PassageIndex`, but takes seconds to compile. The queries go through the
passages together, a window at a time. Each first adds up scores that are rounded up to a byte,
which a processor does for dozens of passages at once. Only a passage whose sum could then reach
the query's best is scored exactly.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rejoinder.retrieve.embedded import UNITS, PassageIndex, Ranking
from rejoinder.retrieve.postings import Integers

WINDOW = 8192  # passages: their bytes fit in a core's first cache
COMMON = 32  # a stem that one in so many passages holds gets a byte for every passage
STEPS = 3  # of a byte, in a score of 1

Bytes = NDArray[np.uint8]


class CompiledIndex(PassageIndex):
    def _rankings(self, queries: Sequence[Integers], limit: int) -> list[Ranking]:
        stems, asked = np.unique(np.concatenate(queries), return_inverse=True)
        starts, ends = self._starts[stems], self._starts[stems + 1]
        is_common = (ends - starts) * COMMON >= len(self._ids)
        rows = np.where(is_common, np.cumsum(is_common) - 1, -1)
        edges = np.cumsum([0, *map(len, queries)])
        best = np.zeros((len(queries), min(limit, len(self._ids)), 2), np.uint64)
        _rank(self._passages, self._scores, self._ids, starts, ends, rows, asked, edges, best)
        return [[(units - 1, hit) for units, hit in own.tolist() if units] for own in best]


@njit()
def _rank(
    passages: NDArray[np.int32],
    scores: NDArray[np.float32],
    ids: NDArray[np.uint64],
    starts: Integers,
    ends: Integers,
    rows: Integers,
    asked: Integers,
    edges: Integers,
    best: NDArray[np.uint64],
) -> None:
    """Fill each query's `best` as `_offer` does. Its stems lie in `asked`, between two `edges`.

    A stem's postings run from its start to its end. A common one has a row, and the rest -1.
    Unsigned indices spare a loop the test for negative ones.
    """
    common = np.zeros(((rows >= 0).sum(), WINDOW), np.uint8)
    sums = np.zeros(WINDOW, np.uint8)
    stops = starts.copy()
    for first in range(0, len(ids), WINDOW):
        begins = stops.copy()
        for stem in range(len(stops)):
            at = stops[stem]
            while at < ends[stem] and passages[np.uint64(at)] < first + WINDOW:
                at += 1
            stops[stem] = at
        rare, offsets = _in_bytes(passages, scores, begins, stops, rows, first, common)
        for query in range(len(best)):
            stems, own = asked[edges[query] : edges[query + 1]], best[query]
            top, bar = _add_up(sums, stems, rare, offsets, rows, common), _bar(own)
            for place in range(WINDOW if top >= bar else 0):
                if sums[place] >= bar:
                    units = _exact(passages, scores, begins, stops, stems, first + place)
                    _offer(own, units, ids[first + place])
                    bar = _bar(own)


@njit()
def _in_bytes(
    passages: NDArray[np.int32],
    scores: NDArray[np.float32],
    begins: Integers,
    stops: Integers,
    rows: Integers,
    first: int,
    common: Bytes,
) -> tuple[NDArray[np.uint32], Integers]:
    """Fill `common` for one window. The other stems' postings are a place and a byte each."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    for stem in range(len(rows)):
        offsets[stem + 1] = offsets[stem] + (stops[stem] - begins[stem]) * (rows[stem] < 0)
    rare = np.empty(offsets[-1], np.uint32)
    _clear(common.reshape(-1))
    for stem in range(len(rows)):
        for at in range(begins[stem], stops[stem]):
            place = passages[np.uint64(at)] - first
            steps = min(int(scores[np.uint64(at)] * STEPS) + 1, 255)
            if rows[stem] >= 0:
                common[rows[stem], place] = steps
            else:
                rare[offsets[stem] + at - begins[stem]] = place << 8 | steps
    return rare, offsets


@njit()
def _add_up(
    sums: Bytes,
    stems: Integers,
    rare: NDArray[np.uint32],
    offsets: Integers,
    rows: Integers,
    common: Bytes,
) -> np.uint8:
    """Fill `sums` with the stems' bytes in one window, and give the largest."""
    _clear(sums)
    for stem in stems:
        for at in range(offsets[stem], offsets[stem + 1]):
            posting = rare[np.uint64(at)]
            slot = np.uint64(posting >> 8)
            sums[slot] = _added(sums[slot], np.uint8(posting & 255))
        row = rows[stem]
        if row >= 0:
            for place in range(WINDOW):
                sums[place] = _added(sums[place], common[row, place])
    top = np.uint8(0)
    for place in range(WINDOW):
        top = max(top, sums[place])
    return top


@njit()
def _clear(values: Bytes) -> None:
    for place in range(len(values)):  # far faster here than `fill`, or assigning to a slice
        values[place] = 0


@njit()
def _added(one: np.uint8, other: np.uint8) -> np.uint8:
    """At most 255. Written so, it compiles to one instruction."""
    return np.uint8(one + min(other, np.uint8(~one)))


@njit()
def _bar(best: NDArray[np.uint64]) -> np.uint8:
    """The least sum of bytes that a passage has if it scores as much as the last of `best`."""
    return np.uint8(min(max((np.int64(best[-1, 0]) - 1) * STEPS // UNITS, 1), 255))


@njit()
def _exact(
    passages: NDArray[np.int32],
    scores: NDArray[np.float32],
    begins: Integers,
    stops: Integers,
    stems: Integers,
    passage: int,
) -> np.uint64:
    """One more than the rounded score, so that 0 stands for no hit."""
    total = np.float32(0)
    for stem in stems:
        at = begins[stem] + np.searchsorted(passages[begins[stem] : stops[stem]], passage)
        if at < stops[stem] and passages[at] == passage:
            total += scores[at]
    return np.uint64(np.float64(total) * UNITS + 1.5)


@njit()
def _offer(best: NDArray[np.uint64], units: np.uint64, passage_id: np.uint64) -> None:
    """Keep `best` the highest pairs of units and id so far, in order. Ties go to the lower id."""
    for row in range(len(best)):
        if units > best[row, 0] or (units == best[row, 0] and passage_id < best[row, 1]):
            best[row, 0], units = units, best[row, 0]
            best[row, 1], passage_id = passage_id, best[row, 1]
