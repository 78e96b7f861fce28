"""What passes between retrievers, systems, pages and scores: a debate in, and a reply out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Speaker = Literal["author", "other"]
SentenceKind = Literal["quote", "supported", "reasoning"]


@dataclass(frozen=True)
class Turn:
    speaker: Speaker  # the opinion's author, or anyone else
    text: str


@dataclass(frozen=True)
class Debate:
    """An opinion and the turns since, oldest first, as clean text."""

    title: str
    post: str
    history: tuple[Turn, ...] = ()

    @property
    def opinion(self) -> str:
        return f"{self.title}\n{self.post}"


@dataclass(frozen=True)
class Passage:
    """A few sentences of a document. What its source does not state is None."""

    passage_id: str
    url: str  # a link, or a file's path within the folder that was indexed
    text: str
    phrases: tuple[str, ...]  # from a retriever, all of its phrases; in a reply, the planned ones
    title: str | None = None
    author: str | None = None
    outlet: str | None = None
    date: str | None = None
    page: int | None = None  # from 1


@dataclass(frozen=True)
class Sentence:
    text: str
    style: str  # claim, premise or filler
    phrases: tuple[str, ...]  # planned for it, as lower-case tokens
    passage_ids: tuple[str, ...]  # that it is quoted from, or that gave its phrases
    kind: SentenceKind = "reasoning"


@dataclass(frozen=True)
class Reply:
    system: str
    text: str
    sentences: tuple[Sentence, ...]
    evidence: tuple[Passage, ...]
    bank: tuple[str, ...]  # the phrases on offer, planned or not
    notes: tuple[str, ...]  # what a reader should know of this reply


def cited(phrases: Iterable[tuple[Passage, Sequence[str]]]) -> tuple[Passage, ...]:
    """Each passage once, in order of first use, with all the phrases that it gave."""
    gathered: dict[str, tuple[Passage, list[str]]] = {}
    for passage, given in phrases:
        gathered.setdefault(passage.passage_id, (passage, []))[1].extend(given)
    return tuple(
        replace(passage, phrases=tuple(dict.fromkeys(given)))
        for passage, given in gathered.values()
    )
