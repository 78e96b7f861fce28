"""What the systems that reply in the passages' own words have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rejoinder.config.files import locate
from rejoinder.corpus.examples import build_bank
from rejoinder.records import Passage, Reply, Sentence, cited
from rejoinder.retrieve.retriever import passages_holding
from rejoinder.store.named_files import here_or_copy
from rejoinder.systems.edits import Edits
from rejoinder.systems.system import NO_EVIDENCE, DeclinedError, Request, Resources, System
from rejoinder.text.quotable import quotable_sentences
from rejoinder.text.styles import load_styles
from rejoinder.text.terms import holds_any_form
from rejoinder.text.tokens import holds, tokenized

Allows = Callable[[str], bool]  # of a tokenised sentence

NOTHING_TO_QUOTE = (
    "Every passage that was found is banned, is already in the debate, or has no whole sentence."
)


class Quote(NamedTuple):
    passage: Passage
    text: str
    tokens: str


def quotes_of(passage: Passage, allows: Allows) -> Iterator[Quote]:
    quotes = (Quote(passage, text, tokenized(text)) for text in quotable_sentences(passage.text))
    return (quote for quote in quotes if allows(quote.tokens))


def quotable(request: Request) -> Allows:
    """A sentence may be quoted unless it holds a banned phrase, or the debate has had it."""
    turns = request.typed_turns or [turn.text for turn in request.debate.history]
    said = " ".join(map(tokenized, turns))
    return lambda tokens: request.edits.allows(tokens) and not holds(said, tokens)


class QuotingSystem(System):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        styles = here_or_copy(resources.root.path, self.settings.examples.styles)
        self._styles = load_styles(locate("style", styles))

    def quoted(
        self, chosen: Sequence[Quote], passages: Sequence[Passage], edits: Edits, *notes: str
    ) -> Reply:
        """The chosen sentences, then one for each pin that they lack.

        `passages` are all that were searched. With none, or with nothing chosen, it declines.
        """
        if not passages:
            raise DeclinedError(NO_EVIDENCE, "no_evidence")
        if not (quotes := list(chosen)):
            raise DeclinedError(NOTHING_TO_QUOTE, "nothing_to_quote")
        for phrase in edits.pinned:
            if (quote := self._pinned_quote(phrase, quotes, passages, edits)) not in quotes:
                quotes.append(quote)
        sentences = tuple(self._sentence(quote, edits) for quote in quotes)
        return Reply(
            system=self.name,
            text=" ".join(quote.text for quote in quotes),
            sentences=sentences,
            evidence=cited((q.passage, s.phrases) for q, s in zip(quotes, sentences, strict=True)),
            bank=self._bank(passages, edits),
            notes=notes,
        )

    def _pinned_quote(
        self, phrase: str, chosen: Sequence[Quote], passages: Sequence[Passage], edits: Edits
    ) -> Quote:
        """One that spells it as the user did, or else one that holds another form of it."""

        def candidates() -> Iterator[Quote]:
            yield from chosen
            for passage in passages:
                yield from quotes_of(passage, edits.allows)
            for passage in passages_holding(self.retriever, phrase):
                yield from quotes_of(passage, edits.allows)

        for matches in (holds, holds_any_form):
            if quote := next((q for q in candidates() if matches(q.tokens, phrase)), None):
                return quote
        raise DeclinedError(f"No passage was found to quote '{phrase}' from.")

    def _sentence(self, quote: Quote, edits: Edits) -> Sentence:
        phrases = tuple(p for p in self._bank([quote.passage], edits) if holds(quote.tokens, p))
        style = self._styles.label(quote.tokens)
        return Sentence(quote.text, style, phrases, (quote.passage.passage_id,), "quote")

    def _bank(self, passages: Sequence[Passage], edits: Edits) -> tuple[str, ...]:
        allowed = [(passage.passage_id, edits.allowed(passage.phrases)) for passage in passages]
        bank = [phrase["tokens"] for phrase in build_bank(allowed, self.settings.examples)]
        return tuple(dict.fromkeys([*bank, *edits.pinned]))
