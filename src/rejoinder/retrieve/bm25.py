"""The retriever `bm25`: a root's index, embedded or on a server, searched without Spark."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rejoinder.config.settings import Settings
from rejoinder.records import Passage
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.passage_store import PassageStore, opened_copy
from rejoinder.retrieve.queries import analyzer, best_hits, idf, whole_query
from rejoinder.retrieve.retriever import Hit, Retriever
from rejoinder.retrieve.server_index import server_index
from rejoinder.store.damage import check_whole
from rejoinder.store.paths import copy_folder
from rejoinder.store.root import Result, Root
from rejoinder.text.terms import search_terms

NEARBY = 5  # passages on each side of a hit: most of a news article, and a few pages of a book


def _embedded(index: Result) -> PassageIndex:
    if isinstance(index.data, Path):
        return PassageIndex(index.data)
    check_whole(index.data)
    return opened_copy(index, "data", partial(copy_folder, index.data), PassageIndex)


class Bm25(Retriever):
    def __init__(self, root: Root, index: Result, settings: Settings) -> None:
        self._index = server_index(settings, index) or _embedded(index)
        self._terms, self._size = analyzer(index), index.rows
        self._passages = PassageStore(root.source(index, "phrases"))

    def search(self, text: str, limit: int) -> list[Hit]:
        return self.search_all([text], limit)[0]

    def search_all(self, texts: Sequence[str], limit: int) -> list[list[Hit]]:
        """One request to a server serves all the texts."""
        queries = [whole_query(text, self._terms) for text in texts]
        asked = sorted(set(filter(None, queries)))
        answers = self._index.search_all(asked, limit) if asked else []
        found = {query: best_hits(hits, limit) for query, hits in zip(asked, answers, strict=True)}
        ids = list({hit["passage_id"] for hits in answers for hit in hits})
        fields = {passage.passage_id: vars(passage) for passage in self._passages.fetch(ids)}
        return [
            [Hit(**fields[hit["passage_id"]], score=hit["score"]) for hit in found.get(query, ())]
            for query in queries
        ]

    def surrounding(self, hits: Sequence[Hit]) -> list[Passage]:
        return self._passages.near([hit.passage_id for hit in hits], NEARBY)

    def rarity(self, text: str) -> dict[str, float]:
        """The inverse document frequency, which is highest for a term that no passage holds."""
        terms = list(dict.fromkeys(search_terms(text)))
        return dict(zip(terms, idf(self._index.holders(terms), self._size).tolist(), strict=True))
