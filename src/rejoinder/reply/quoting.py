"""A reply in the passages' own words."""

from collections.abc import Callable, Sequence

from rejoinder.config.settings import ExampleSettings
from rejoinder.corpus.examples import build_bank
from rejoinder.errors import UserError
from rejoinder.reply.edits import Edits
from rejoinder.reply.result import Reply, Sentence, cited
from rejoinder.store.schemas import Row
from rejoinder.systems.quotes import Quote, quotes_of
from rejoinder.text.styles import StyleRules
from rejoinder.text.tokens import holds

RETRIEVAL, REBUTTAL = "retrieval", "rebuttal"
SYSTEMS = (REBUTTAL, RETRIEVAL)  # best first


def quoted_reply(
    system: str,
    chosen: Sequence[Quote],
    passages: Sequence[Row],
    edits: Edits,
    holding: Callable[[str], list[Row]],
    settings: ExampleSettings,
    styles: StyleRules,
) -> Reply:
    """The chosen sentences, then one for each pin that they lack."""
    if not (quotes := list(chosen)):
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
    bank = [phrase["tokens"] for phrase in build_bank(list(map(edits.cleared, passages)), settings)]
    return Reply(
        system=system,
        text=" ".join(quote.text for quote in quotes),
        sentences=tuple(
            Sentence(
                quote.text, styles.label(quote.tokens), phrases, (quote.passage["passage_id"],)
            )
            for quote, phrases in zip(quotes, plan, strict=True)
        ),
        evidence=cited(zip((quote.passage for quote in quotes), plan, strict=True)),
        bank=tuple(dict.fromkeys([*bank, *edits.pinned])),
        notes=(),
    )


def _holding(phrase: str, passages: Sequence[Row], edits: Edits) -> Quote | None:
    quotes = (q for p in passages if holds(p["tokens"], phrase) for q in quotes_of(p, edits.allows))
    return next((quote for quote in quotes if holds(quote.tokens, phrase)), None)


def _phrases(quote: Quote, edits: Edits, settings: ExampleSettings) -> tuple[str, ...]:
    own = [phrase["tokens"] for phrase in build_bank([edits.cleared(quote.passage)], settings)]
    return tuple(p for p in dict.fromkeys([*own, *edits.pinned]) if holds(quote.tokens, p))
