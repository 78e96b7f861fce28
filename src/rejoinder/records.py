"""What passes between retrievers, systems, pages and scores: a debate in, and a reply out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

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
    phrases: tuple[str, ...] = ()  # from a retriever, all of them; in a reply, the planned ones
    title: str | None = None
    author: str | None = None
    outlet: str | None = None
    date: str | None = None
    page: int | None = None  # from 1


@dataclass(frozen=True)
class Sentence:
    text: str
    style: str = ""  # claim, premise or filler, where the system says
    phrases: tuple[str, ...] = ()  # planned for it, as lower-case tokens
    passage_ids: tuple[str, ...] = ()  # that it is quoted from, or that gave its phrases
    kind: SentenceKind = "reasoning"
    lead: str = ""  # the words that bring in a quote, such as "As example.org puts it:"

    @property
    def spoken(self) -> str:
        """As it stands in the reply's text."""
        opening, closing = "\u2018\u2019" if {'"', "\u201c"} & set(self.text) else "\u201c\u201d"
        return f"{self.lead} {opening}{self.text}{closing}" if self.lead else self.text


@dataclass(frozen=True)
class Reply:
    system: str
    text: str
    sentences: tuple[Sentence, ...] = ()  # empty where the system has no plan
    evidence: tuple[Passage, ...] = ()
    bank: tuple[str, ...] = ()  # the phrases on offer, planned or not
    notes: tuple[str, ...] = ()  # what a reader should know of this reply
    keyphrases: tuple[str, ...] = ()  # that one of the 2018 systems wrote ahead of its text
    plan: tuple[str, ...] = ()  # the writer's counter-claim, and then its points


_PASSAGE_FIELDS = [field.name for field in fields(Passage)]


def passage_of(row: Mapping[str, Any]) -> Passage:
    """From a row of a table. Those of the first release have no citation."""
    known: dict[str, Any] = {name: row[name] for name in _PASSAGE_FIELDS if name in row}
    known["phrases"] = tuple(row["phrases"])
    return Passage(**known)


def cited(phrases: Iterable[tuple[Passage, Sequence[str]]]) -> tuple[Passage, ...]:
    """Each passage once, in order of first use, with all the phrases that it gave.

    A subclass's own fields, such as a search's score, are left behind.
    """
    gathered: dict[str, tuple[Passage, list[str]]] = {}
    for passage, given in phrases:
        gathered.setdefault(passage.passage_id, (passage, []))[1].extend(given)
    return tuple(
        passage_of(vars(passage) | {"phrases": dict.fromkeys(given)})
        for passage, given in gathered.values()
    )
