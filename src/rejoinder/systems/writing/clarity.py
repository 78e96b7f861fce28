"""Whether a statement can be understood away from its article, as it must be in an argument."""

import re

from rejoinder.systems.writing.facts import new_names
from rejoinder.text.terms import search_terms

HEADLINE_SHARE = 0.7  # of its words that have a capital

_POINTER = re.compile(
    r"\b(?:(?:it|this)\b(?! (?:is|was) \w+ (?:that|to)\b)|(?:they|them|these|such)\b)",
    re.IGNORECASE,
)
# Each is someone or something that the article has named, unless the statement does.
_UNNAMED = re.compile(
    r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Ss]ome (?:\w+ly )?(?:concede|say|argue)|[Tt]he (?:act|bill|measure"
    r"|state|program|administration|senators?|group|authors|organizers))\b(?! of)"
)
_EARLIER = re.compile(r"\b(?:that|these|those) (?:law|bill|decision|reform|proposal|polic)")
_NO_PROSE = re.compile(r"^(?:Go to|Click|Visit|Read|Watch|Sign)\b|(?:\b[A-Z]{2,} ){2}[A-Z]{2,}\b")


def is_vague(statement: str, counter: str) -> bool:
    """As in "They praised it", where only the article says who praised what."""
    before, *after = _POINTER.split(statement, maxsplit=1)
    if after and set(search_terms(before)).isdisjoint(search_terms(counter)):
        return True
    before, *after = _UNNAMED.split(statement, maxsplit=1)
    return bool(_EARLIER.search(statement) or (after and not new_names(before, counter)))


def is_prose(statement: str) -> bool:
    """No headline, slogan or call to click."""
    words = statement.split()
    is_headline = sum(word[0].isupper() for word in words) > HEADLINE_SHARE * len(words)
    return not (is_headline or _NO_PROSE.search(statement))
