"""Searches the embedded BM25 index, whose files are mapped and so shared between processes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rejoinder.retrieve.postings import STEMS
from rejoinder.retrieve.queries import SCORE_DECIMALS
from rejoinder.store.documents import read_document
from rejoinder.store.schemas import Row

WINDOW = 4096  # passages scored at a time: their sums fit in a core's first cache
_UNITS = 10**SCORE_DECIMALS


class PassageIndex:
    def __init__(self, folder: Path) -> None:
        self._numbers = {stem: n for n, stem in enumerate(read_document(folder / STEMS)["stems"])}
        self._ids, self._starts, self._passages, self._scores = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in ("ids", "starts", "passages", "scores")
        )

    def search_all(self, queries: Sequence[str], limit: int) -> list[list[Row]]:
        return [self.search(query, limit) for query in queries]

    def search(self, query: str, limit: int) -> list[Row]:
        """The best passages for stems joined by spaces, as `passage_id` and `score`."""
        stems = np.array([self._numbers[s] for s in query.split() if s in self._numbers], np.int64)
        best = np.zeros((min(limit, len(self._ids)), 2), np.uint64)
        starts, ends = self._starts[stems], self._starts[stems + 1]
        _rank(self._passages, self._scores, starts, ends, self._ids, best)
        return [
            {"passage_id": f"{passage_id:016x}", "score": (units - 1) / _UNITS}
            for units, passage_id in best.tolist()
            if units
        ]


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
    return np.uint64(np.float64(score) * _UNITS + 1.5)


@njit()
def _offer(best: NDArray[np.uint64], units: np.uint64, passage_id: np.uint64) -> None:
    """Keep `best` the highest pairs of units and id so far, in order. Ties go to the lower id."""
    for row in range(len(best)):
        if units > best[row, 0] or (units == best[row, 0] and passage_id < best[row, 1]):
            best[row, 0], units = units, best[row, 0]
            best[row, 1], passage_id = passage_id, best[row, 1]
