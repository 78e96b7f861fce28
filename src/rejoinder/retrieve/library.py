"""A root's passages, searched and fetched without Spark."""

import os
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.progress import say
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.postings import STEMS
from rejoinder.retrieve.queries import best_hits, queries, whole_query
from rejoinder.retrieve.server_index import ServerIndex, server_index
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder, copy_folder, local_folder
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import PHRASES, Row
from rejoinder.store.tables import conformed, pieces, read_piece
from rejoinder.text.tokens import holds

PHRASE_CANDIDATES = 200  # passages in which a pinned phrase is looked for


class Library:
    def __init__(self, root: Root, index: Result, settings: Settings) -> None:
        self._settings = settings.retrieve
        self._index = _opened_index(index, settings)
        phrases = root.source(index, "phrases")
        name = f"passages-{FORMAT_VERSION}.arrow"
        mapped = _made_once(phrases, name, lambda draft: _write_mappable(phrases, draft))
        self._passages = conformed(pa.ipc.open_file(pa.memory_map(str(mapped))).read_all(), PHRASES)

    def search(self, text: str) -> list[Row]:
        """Rows of PHRASES, as `retrieve` finds them, or failing that by all the text's words."""
        settings = self._settings
        found = self._search(queries(text, settings), settings.per_query, settings.passages)
        return found or self.best(text, settings.passages)

    def best(self, text: str, count: int) -> list[Row]:
        """By one query of all the text's words."""
        return self._search([whole_query(text)], count, count)

    def holding(self, phrase: str) -> list[Row]:
        return [p for p in self.best(phrase, PHRASE_CANDIDATES) if holds(p["tokens"], phrase)]

    def _search(self, asked: Sequence[str], per_query: int, limit: int) -> list[Row]:
        answers = self._index.search_all(asked, per_query) if any(asked) else []
        ids = [hit["passage_id"] for hit in best_hits(chain(*answers), limit)]
        wanted = pc.is_in(self._passages["passage_id"], pa.array(ids, pa.string()))
        rows = {row["passage_id"]: row for row in self._passages.filter(wanted).to_pylist()}
        return [rows[name] for name in ids]


def _opened_index(index: Result, settings: Settings) -> ServerIndex | PassageIndex:
    if on_server := server_index(settings, index):
        return on_server
    if not (index.data / STEMS).exists():
        raise UserError(
            f"{index.path} is in an older format. Run `rejoinder prepare index`, given the "
            "same inputs, which keeps everything else."
        )
    return PassageIndex(_made_once(index, "data", lambda draft: copy_folder(index.data, draft)))


def _made_once(result: Result, name: str, make: Callable[[Path], None]) -> Path:
    """A local file or folder of `result`'s: in the cache, if the root is remote or read-only."""
    path = local_folder(result.path) / name
    if path.parent.exists() and not path.exists() and not os.access(path.parent, os.W_OK):
        path = cache_folder() / fingerprint(result.fingerprint, result.finished) / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{name}.lock")):
            if not path.exists():
                say(f"Making {path}, once.")
                make(draft := path.with_name(f".{name}.draft"))
                draft.rename(path)
    return path


def _write_mappable(phrases: Result, path: Path) -> None:
    """From Parquet, ten passages would cost ten whole row groups."""
    with pa.ipc.new_file(str(path), PHRASES) as writer:
        for piece in pieces(phrases.data):
            writer.write_table(conformed(read_piece(piece, PHRASES.names), PHRASES))
