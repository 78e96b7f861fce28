"""Passages by id, from a mapped copy of the table `phrases`.

From Parquet, ten passages would cost ten whole row groups.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from rejoinder.progress import say
from rejoinder.records import Passage, passage_of
from rejoinder.retrieve.postings import id_numbers
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder, local_folder
from rejoinder.store.root import Result
from rejoinder.store.schemas import PHRASES
from rejoinder.store.tables import conformed, pieces, read_piece

_NOTICEABLE_ROWS = 100_000  # a copy of fewer is made before anyone wonders at the wait


class PassageStore:
    def __init__(self, phrases: Result) -> None:
        copy = made_once(phrases, f"passages-{FORMAT_VERSION}.arrow", partial(_copy, phrases))
        reader = pa.ipc.open_file(pa.memory_map(str(copy)))
        self._batches = [reader.get_batch(n) for n in range(reader.num_record_batches)]
        self._starts = np.cumsum([0, *map(len, self._batches)])
        places = made_once(phrases, f"places-{FORMAT_VERSION}.npy", self._write_places)
        self._ids, self._rows = np.load(places, mmap_mode="r")

    def _write_places(self, path: Path) -> None:
        """The ids in order, for a binary search, and the row that has each."""
        ids = np.concatenate([id_numbers(b["passage_id"].to_pylist()) for b in self._batches])
        rows = np.argsort(ids)
        with path.open("wb") as file:
            np.save(file, np.stack([ids[rows], rows.astype(np.uint64)]))

    def fetch(self, ids: Sequence[str]) -> list[Passage]:
        """In the order of `ids`. One that the table lacks is a KeyError."""
        return list(map(passage_of, self._table(ids).to_pylist())) if ids else []

    def near(self, ids: Sequence[str], reach: int) -> list[Passage]:
        """Those within `reach` of each in its article. The first release stored no articles."""
        anchors = self._table(ids).select(["article_id", "position"]).to_pylist() if ids else []
        if not (
            places := {row["article_id"]: row["position"] for row in anchors if row["article_id"]}
        ):
            return []
        articles = pa.array(list(places), pa.string())
        kept = [batch.filter(pc.is_in(batch["article_id"], articles)) for batch in self._batches]
        rows = conformed(pa.Table.from_batches(kept), PHRASES).to_pylist()
        return [
            passage_of(r) for r in rows if abs(r["position"] - places[r["article_id"]]) <= reach
        ]

    def _table(self, ids: Sequence[str]) -> pa.Table:
        wanted = id_numbers(ids)
        places = np.searchsorted(self._ids, wanted).clip(max=len(self._ids) - 1)
        if (absent := self._ids[places] != wanted).any():
            raise KeyError(ids[absent.argmax()])
        rows = self._rows[places].astype(np.int64)
        batches = np.searchsorted(self._starts, rows, "right") - 1
        offsets = rows - self._starts[batches]
        # Table.take would first join the chunks of every column, and so read the whole file.
        found = [self._batches[n].slice(at, 1) for n, at in zip(batches, offsets, strict=True)]
        return conformed(pa.Table.from_batches([pa.concat_batches(found)]), PHRASES)


def made_once(result: Result, name: str, make: Callable[[Path], None]) -> Path:
    """A local file or folder of `result`'s: in the cache, if the root is remote or read-only."""
    path = local_folder(result.path) / name
    if path.parent.exists() and not path.exists() and not os.access(path.parent, os.W_OK):
        path = cache_folder() / fingerprint(result.fingerprint, result.finished) / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{name}.lock")):
            if not path.exists():
                if result.rows >= _NOTICEABLE_ROWS:
                    say(f"Making {path}, once.")
                make(draft := path.with_name(f".{name}.draft"))
                draft.rename(path)
    return path


def _copy(phrases: Result, path: Path) -> None:
    with pa.ipc.new_file(str(path), PHRASES) as writer:
        for piece in pieces(phrases.data):
            writer.write_table(conformed(read_piece(piece, PHRASES.names), PHRASES))
