"""A reply, with its plan and its sources."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rejoinder.store.schemas import Row


@dataclass(frozen=True)
class Sentence:
    text: str
    style: str  # claim, premise or filler
    phrases: tuple[str, ...]  # planned for it, as lower-case tokens
    passage_ids: tuple[str, ...]  # that it is quoted from, or that gave its phrases


@dataclass(frozen=True)
class Passage:
    passage_id: str
    url: str
    text: str
    phrases: tuple[str, ...]  # those of the plan that came from it


@dataclass(frozen=True)
class Reply:
    system: str
    text: str
    sentences: tuple[Sentence, ...]
    evidence: tuple[Passage, ...]
    bank: tuple[str, ...]  # the phrases on offer, planned or not
    notes: tuple[str, ...]  # what a reader should know of this reply


def cited(phrases: Iterable[tuple[Row, Sequence[str]]]) -> tuple[Passage, ...]:
    """Each passage once, in order of first use, with all the phrases that it gave."""
    gathered: dict[str, tuple[Row, list[str]]] = {}
    for passage, given in phrases:
        gathered.setdefault(passage["passage_id"], (passage, []))[1].extend(given)
    return tuple(
        Passage(name, passage["url"], passage["text"], tuple(dict.fromkeys(given)))
        for name, (passage, given) in gathered.items()
    )
