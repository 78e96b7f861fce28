"""What a system knows of search: plain text in, passages out."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from rejoinder.config.data_settings import RetrieveSettings
from rejoinder.config.plugins import entry_points, load_class
from rejoinder.config.settings import Settings
from rejoinder.errors import unknown
from rejoinder.records import Passage
from rejoinder.retrieve.queries import queries
from rejoinder.store.root import Result, Root
from rejoinder.text.sentences import split_sentences
from rejoinder.text.terms import holds_any_form, search_terms
from rejoinder.text.tokens import holds, tokenized

DEFAULT_RETRIEVER = "bm25"
RETRIEVERS = {"bm25": "rejoinder.retrieve.bm25"}
ENTRY_POINTS = "rejoinder.retrievers"
PHRASE_CANDIDATES = 200  # passages in which a pinned phrase is looked for


@dataclass(frozen=True, kw_only=True)
class Hit(Passage):
    """A passage that a search found. Its score lets the answers to several queries be merged."""

    score: float  # higher is better


class Retriever(Protocol):
    """A registered subclass is built from the root, its stage `index`, and the settings."""

    @abstractmethod
    def search(self, text: str, limit: int) -> list[Hit]:
        """The passages that best match the text, best first."""

    def search_all(self, texts: Sequence[str], limit: int) -> list[list[Hit]]:
        """As `search`, for each text. Override it if a batch is faster."""
        return [self.search(text, limit) for text in texts]

    def surrounding(self, hits: Sequence[Hit]) -> list[Passage]:
        """The passages near each hit in its document, where the retriever knows them."""
        return []

    def rarity(self, text: str) -> dict[str, float]:
        """How telling each of the text's `search_terms` is. Unless overridden, all weigh alike."""
        return dict.fromkeys(search_terms(text), 1.0)


def open_retriever(root: Root, index: Result, settings: Settings) -> Retriever:
    """The one that the setting `retriever.name` chooses."""
    name = settings.retriever.name.lower()
    known = RETRIEVERS if name in RETRIEVERS else entry_points(ENTRY_POINTS) | RETRIEVERS
    if name not in known:
        raise unknown("retriever", name, known)
    retriever: Retriever = load_class(known[name], Retriever)(root, index, settings)
    return retriever


def search_by_sentence(retriever: Retriever, text: str, settings: RetrieveSettings) -> list[Hit]:
    """One query for each sentence with enough content, as in the stage `retrieve` (thesis 4.3.2).

    If that finds nothing, as for a short opinion, the whole text is one query.
    """
    sentences = [s for s in dict.fromkeys(split_sentences(text)) if queries(s, settings)]
    hits = chain.from_iterable(retriever.search_all(sentences, settings.per_query))
    best = distinct(sorted(hits, key=lambda hit: (-hit.score, hit.passage_id)))
    return best[: settings.passages] or retriever.search(text, settings.passages)


def passages_holding(retriever: Retriever, phrase: str) -> list[Hit]:
    """The passages that hold a tokenised phrase: word for word, and then in another form."""
    found = retriever.search(phrase, PHRASE_CANDIDATES)
    holding = [passage for passage in found if holds_any_form(tokenized(passage.text), phrase)]
    return sorted(holding, key=lambda passage: not holds(tokenized(passage.text), phrase))


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    """Each passage once, where it first comes."""
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.passage_id, hit)
    return list(first.values())
