"""The retriever `bm25`: a root's index, embedded or on a server, searched without Spark."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.progress import say
from rejoinder.records import passage_of
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.postings import STEMS
from rejoinder.retrieve.queries import best_hits, whole_query
from rejoinder.retrieve.retriever import Hit, Retriever
from rejoinder.retrieve.server_index import ServerIndex, server_index
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder, copy_folder, local_folder
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import PHRASES
from rejoinder.store.tables import conformed, pieces, read_piece


class Bm25(Retriever):
    def __init__(self, root: Root, index: Result, settings: Settings) -> None:
        self._index = _opened_index(index, settings)
        phrases = root.source(index, "phrases")
        name = f"passages-{FORMAT_VERSION}.arrow"
        mapped = _made_once(phrases, name, lambda draft: _write_mappable(phrases, draft))
        self._passages = conformed(pa.ipc.open_file(pa.memory_map(str(mapped))).read_all(), PHRASES)

    def search(self, text: str, limit: int) -> list[Hit]:
        return self.search_all([text], limit)[0]

    def search_all(self, texts: Sequence[str], limit: int) -> list[list[Hit]]:
        """One request to a server, and one pass over the passages' ids, serve all the texts."""
        queries = list(map(whole_query, texts))
        asked = sorted(set(filter(None, queries)))
        answers = self._index.search_all(asked, limit) if asked else []
        found = {query: best_hits(hits, limit) for query, hits in zip(asked, answers, strict=True)}
        ids = pa.array({hit["passage_id"] for hits in answers for hit in hits}, pa.string())
        rows = self._passages.filter(pc.is_in(self._passages["passage_id"], ids)).to_pylist()
        fields = {row["passage_id"]: vars(passage_of(row)) for row in rows}
        return [
            [Hit(**fields[hit["passage_id"]], score=hit["score"]) for hit in found.get(query, ())]
            for query in queries
        ]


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
