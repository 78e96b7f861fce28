"""A passage's sentences, to be quoted."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rejoinder.store.schemas import Row
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import holds, tokenized

Allows = Callable[[str], bool]  # of a tokenised sentence


class Quote(NamedTuple):
    passage: Row
    text: str
    tokens: str


def quotes_of(passage: Row, allows: Allows) -> Iterator[Quote]:
    quotes = (Quote(passage, text, tokenized(text)) for text in split_sentences(passage["text"]))
    return (quote for quote in quotes if allows(quote.tokens))


def unsaid(turns: Iterable[str]) -> Allows:
    said = " ".join(map(tokenized, turns))
    return lambda tokens: not holds(said, tokens)
