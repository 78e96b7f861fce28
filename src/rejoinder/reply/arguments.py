"""The pins, bans, styles and plan that a caller gives, checked and tokenised."""

from collections.abc import Iterable, Mapping

from rejoinder.corpus.opinions import storable
from rejoinder.errors import UserError, unknown
from rejoinder.store.schemas import STYLES
from rejoinder.systems.edits import Edits
from rejoinder.text.clean import unescape
from rejoinder.text.prose import has_stop
from rejoinder.text.tokens import tokenized

MAX_PHRASES = 100  # pinned, and as many banned
MAX_PHRASE_CHARACTERS = 300
MAX_PLAN_LINES = 6
MAX_LINE_CHARACTERS = 600


def checked_edits(
    pin: Iterable[str], ban: Iterable[str], styles: Mapping[int, str], plan: Iterable[str] = ()
) -> Edits:
    try:
        lowered = {int(number): style.strip().lower() for number, style in styles.items()}
    except ValueError:
        raise UserError("The keys of `styles` must be sentences' numbers.") from None
    edits = Edits(_phrases("pinned", pin), _phrases("banned", ban), lowered, _plan(plan))
    for phrase in edits.pinned:
        if not edits.allows(phrase):
            raise UserError(f"'{phrase}' is pinned, but it is banned or holds a banned phrase.")
    for number, style in lowered.items():
        if number < 1:
            raise UserError(f"Sentences are numbered from 1, so none is {number}.")
        if style not in STYLES:
            raise unknown("style", style, STYLES)
    return edits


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


def _plan(given: Iterable[str]) -> tuple[str, ...]:
    typed = given.splitlines() if isinstance(given, str) else given
    lines = tuple(filter(None, (" ".join(storable(line).split()) for line in typed)))
    if len(lines) > MAX_PLAN_LINES or any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise UserError(
            f"A plan has at most {MAX_PLAN_LINES} lines, of {MAX_LINE_CHARACTERS} characters each."
        )
    return tuple(line if has_stop(line) else f"{line}." for line in lines)
