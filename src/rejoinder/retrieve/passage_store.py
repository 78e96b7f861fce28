"""Passages by id, from a mapped copy of the table `phrases`.

From Parquet, ten passages would cost ten whole row groups.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from rejoinder.errors import UserError
from rejoinder.progress import say, warn
from rejoinder.records import Passage, passage_of
from rejoinder.retrieve.embedded import mapped_array
from rejoinder.retrieve.postings import id_numbers
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder, local_folder, remove_folder
from rejoinder.store.root import Result
from rejoinder.store.schemas import PHRASES
from rejoinder.store.tables import conformed, pieces, read_piece

T = TypeVar("T")

_PASSAGES, _PLACES = f"passages-{FORMAT_VERSION}.arrow", f"places-{FORMAT_VERSION}.npy"
_NOTICEABLE_ROWS = 100_000  # a copy of fewer is made before anyone wonders at the wait


class PassageStore:
    def __init__(self, phrases: Result) -> None:
        self._batches = opened_copy(phrases, _PASSAGES, partial(_copy, phrases), _batches)
        self._starts = np.cumsum([0, *map(len, self._batches)])
        self._ids, self._rows = opened_copy(phrases, _PLACES, self._write_places, mapped_array)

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


def opened_copy(
    result: Result, name: str, make: Callable[[Path], None], open_: Callable[[Path], T]
) -> T:
    """A copy holds nothing of its own, so one that is damaged is just made again."""
    path = _made_once(result, name, make)
    try:
        return open_(path)
    except (UserError, ValueError, OSError):
        warn(f"{path} is damaged. Making it again.")
        if path.is_dir():
            remove_folder(path)
        else:
            path.unlink(missing_ok=True)
        return open_(_made_once(result, name, make))


def _made_once(result: Result, name: str, make: Callable[[Path], None]) -> Path:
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


def _batches(path: Path) -> list[pa.RecordBatch]:
    reader = pa.ipc.open_file(pa.memory_map(str(path)))
    return [reader.get_batch(n) for n in range(reader.num_record_batches)]


def _copy(phrases: Result, path: Path) -> None:
    path.with_name(_PLACES).unlink(missing_ok=True)  # a table made again may be in another order
    with pa.ipc.new_file(str(path), PHRASES) as writer:
        for piece in pieces(phrases.data):
            writer.write_table(conformed(read_piece(piece, PHRASES.names), PHRASES))
