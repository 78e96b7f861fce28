"""Searches the embedded BM25 index, whose files are mapped and so shared between processes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejoinder.retrieve.postings import STEMS, Integers
from rejoinder.retrieve.queries import SCORE_DECIMALS, ScoredId
from rejoinder.store.damage import damaged
from rejoinder.store.documents import read_document

UNITS = 10**SCORE_DECIMALS  # in a score of 1

Ranking = list[tuple[int, int]]  # pairs of a rounded score and a passage's id


def mapped_array(path: Path) -> NDArray[Any]:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (FileNotFoundError, EOFError, ValueError) as error:
        raise damaged(path, error if isinstance(error, OSError) else "cut short") from error


class PassageIndex:
    def __init__(self, folder: Path) -> None:
        self._numbers = {stem: n for n, stem in enumerate(read_document(folder / STEMS)["stems"])}
        self._ids, self._starts, self._passages, self._scores = (
            mapped_array(folder / f"{name}.npy") for name in ("ids", "starts", "passages", "scores")
        )

    def holders(self, stems: Sequence[str]) -> list[int]:
        """How many passages hold each stem."""
        numbers = map(self._numbers.get, stems)
        return [0 if n is None else int(self._starts[n + 1] - self._starts[n]) for n in numbers]

    def search(self, query: str, limit: int) -> list[ScoredId]:
        """The best passages for stems joined by spaces. Ties go to the lower id."""
        return self.search_all([query], limit)[0]

    def search_all(self, queries: Sequence[str], limit: int) -> list[list[ScoredId]]:
        if limit <= 0 or not queries:
            return [[] for _ in queries]
        known = self._numbers
        stems = [np.array([known[s] for s in q.split() if s in known], np.int64) for q in queries]
        return [
            [{"passage_id": f"{hit:016x}", "score": units / UNITS} for units, hit in ranking]
            for ranking in self._rankings(stems, limit)
        ]

    def _rankings(self, queries: Sequence[Integers], limit: int) -> list[Ranking]:
        return [self._best(stems, limit) for stems in queries]

    def _best(self, stems: Integers, limit: int) -> Ranking:
        sums = np.zeros(len(self._ids), np.float32)
        for start, end in zip(self._starts[stems], self._starts[stems + 1], strict=True):
            np.add.at(sums, self._passages[start:end], self._scores[start:end])
        found = np.flatnonzero(sums > 0)
        units = (sums[found].astype(np.float64) * UNITS + 0.5).astype(np.int64)
        if len(found) > limit:
            is_near_top = units >= np.partition(units, -limit)[-limit]
            found, units = found[is_near_top], units[is_near_top]
        order = np.lexsort((self._ids[found], -units))[:limit]
        return list(zip(units[order].tolist(), self._ids[found[order]].tolist(), strict=True))
