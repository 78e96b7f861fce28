"""What a user asks of a plan: phrases to pin or to ban, and sentences' styles."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rejoinder.corpus.opinions import storable
from rejoinder.errors import UserError, unknown
from rejoinder.store.schemas import STYLES
from rejoinder.text.clean import unescape
from rejoinder.text.tokens import holds, tokenized

MAX_PHRASES = 100  # pinned, and as many banned
MAX_PHRASE_CHARACTERS = 300

_HYPHEN = re.compile(r"\b-\b")


@dataclass(frozen=True)
class Edits:
    """Phrases are tokenised, so they match whole words in any letter case."""

    pinned: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    styles: Mapping[int, str] = field(default_factory=dict)  # by a sentence's number, from 1

    def __bool__(self) -> bool:
        return bool(self.pinned or self.banned or self.styles)

    def allows(self, tokens: str) -> bool:
        """Whether a tokenised text holds no banned phrase. A hyphen counts as a space."""
        return not any(holds(unhyphenated(tokens), unhyphenated(ban)) for ban in self.banned)

    def allowed(self, phrases: Iterable[str]) -> list[str]:
        return list(filter(self.allows, phrases))


def checked_edits(pin: Iterable[str], ban: Iterable[str], styles: Mapping[int, str]) -> Edits:
    try:
        lowered = {int(number): style.strip().lower() for number, style in styles.items()}
    except ValueError:
        raise UserError("The keys of `styles` must be sentences' numbers.") from None
    edits = Edits(_phrases("pinned", pin), _phrases("banned", ban), lowered)
    for phrase in edits.pinned:
        if not edits.allows(phrase):
            raise UserError(f"'{phrase}' is pinned, but it is banned or holds a banned phrase.")
    for number, style in lowered.items():
        if number < 1:
            raise UserError(f"Sentences are numbered from 1, so none is {number}.")
        if style not in STYLES:
            raise unknown("style", style, STYLES)
    return edits


def unhyphenated(tokens: str) -> str:
    return _HYPHEN.sub(" ", tokens)


def _phrases(kind: str, given: Iterable[str]) -> tuple[str, ...]:
    typed = [given] if isinstance(given, str) else list(given)
    if len(typed) > MAX_PHRASES or any(len(text) > MAX_PHRASE_CHARACTERS for text in typed):
        raise UserError(
            f"At most {MAX_PHRASES} phrases can be {kind}, of {MAX_PHRASE_CHARACTERS} characters "
            "each."
        )
    phrases = [tokenized(unescape(storable(text))) for text in typed]
    if not all(phrases):
        raise UserError(f"A {kind} phrase is empty.")
    return tuple(dict.fromkeys(phrases))
