"""Whether a paragraph argues against the text that it answers, or only agrees, chats or insults.

It takes weighted patterns and no model, so that it keeps up with the other filters.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from rejoinder.config.files import CONF, read_toml
from rejoinder.text.content import stem_set
from rejoinder.text.tokens import tokenized

CUES = CONF / "opposition.toml"


@dataclass(frozen=True)
class Cues:
    """Each method takes a tokenised paragraph."""

    weighted: tuple[tuple[re.Pattern[str], int], ...]
    needed: int
    after_quote: int
    aside: int
    insults: re.Pattern[str]

    def opposes(self, tokens: str, answered: str, after_quote: bool = False) -> bool:
        """`answered` is plain text. It is tokenised only if that could change the verdict."""
        found = sum(weight for pattern, weight in self.weighted if pattern.search(tokens))
        spare = found + self.after_quote * after_quote - self.needed
        if spare < 0 or spare + self.aside >= 0:
            return spare >= 0
        return not stem_set(tokens).isdisjoint(stem_set(tokenized(answered)))

    def is_insulting(self, tokens: str) -> bool:
        return self.insults.search(tokens) is not None


@cache
def load_cues() -> Cues:
    table = read_toml(CUES)
    weighted = tuple((_any_of(cue["patterns"]), cue["weight"]) for cue in table["cue"])
    return Cues(
        weighted, table["needed"], table["after_quote"], table["aside"], _any_of(table["insults"])
    )


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")
