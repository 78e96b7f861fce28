"""The system `retrieval`: a reply in a passage's own words."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rejoinder.config.settings import ExampleSettings
from rejoinder.errors import UserError
from rejoinder.evidence.examples import build_bank
from rejoinder.reply.debate import Turn
from rejoinder.reply.edits import Edits, holds
from rejoinder.reply.result import Reply, Sentence, cited
from rejoinder.store.schemas import Row
from rejoinder.text.sentences import split_sentences
from rejoinder.text.styles import StyleRules
from rejoinder.text.tokens import tokenized

NAME = "retrieval"
NOTE = "Quoted from the passage that best matches the words. It may agree with the opinion."


class _Quote(NamedTuple):
    passage: Row
    text: str
    tokens: str


def quoted_reply(
    history: Sequence[Turn],
    passages: Sequence[Row],
    edits: Edits,
    holding: Callable[[str], list[Row]],
    settings: ExampleSettings,
    styles: StyleRules,
) -> Reply:
    """The best passage that the debate has not had yet, then a sentence for each pin it lacks."""
    if edits.styles:
        raise UserError(f"{NAME} quotes, so it cannot set a style. Choose a planner.")
    said = " ".join(tokenized(turn.text) for turn in history)
    fresh = ([q for q in _quotes(p, edits) if not holds(said, q.tokens)] for p in passages)
    if not (quotes := next(filter(None, fresh), None)):
        raise UserError("Every passage that was found is banned, or is already in the debate.")
    for phrase in edits.pinned:
        quote = next((q for q in quotes if holds(q.tokens, phrase)), None)
        quote = (
            quote or _holding(phrase, passages, edits) or _holding(phrase, holding(phrase), edits)
        )
        if not quote:
            raise UserError(f"No passage was found to quote '{phrase}' from.")
        if quote not in quotes:
            quotes.append(quote)
    plan = [_phrases(quote, edits, settings) for quote in quotes]
    bank = [phrase["tokens"] for phrase in build_bank(passages, settings)]
    return Reply(
        system=NAME,
        text=" ".join(quote.text for quote in quotes),
        sentences=tuple(
            Sentence(quote.text, styles.label(quote.tokens), phrases)
            for quote, phrases in zip(quotes, plan, strict=True)
        ),
        evidence=cited(zip((quote.passage for quote in quotes), plan, strict=True)),
        bank=tuple(dict.fromkeys([*bank, *edits.pinned])),
        notes=(NOTE,),
    )


def _quotes(passage: Row, edits: Edits) -> Iterator[_Quote]:
    quotes = (_Quote(passage, text, tokenized(text)) for text in split_sentences(passage["text"]))
    return (quote for quote in quotes if edits.allows(quote.tokens))


def _holding(phrase: str, passages: Sequence[Row], edits: Edits) -> _Quote | None:
    quotes = (q for p in passages if holds(p["tokens"], phrase) for q in _quotes(p, edits))
    return next((quote for quote in quotes if holds(quote.tokens, phrase)), None)


def _phrases(quote: _Quote, edits: Edits, settings: ExampleSettings) -> tuple[str, ...]:
    own = [phrase["tokens"] for phrase in build_bank([quote.passage], settings)]
    return tuple(p for p in dict.fromkeys([*own, *edits.pinned]) if holds(quote.tokens, p))
