"""What a user asks of a plan: phrases to pin or to ban, and sentences' styles."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rejoinder.text.tokens import holds

_HYPHEN = re.compile(r"\b-\b")


@dataclass(frozen=True)
class Edits:
    """Phrases are tokenised, so they match whole words in any letter case."""

    pinned: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    styles: Mapping[int, str] = field(default_factory=dict)  # by a sentence's number, from 1
    plan: tuple[str, ...] = ()  # a counter-claim and its points, as typed

    def __bool__(self) -> bool:
        return bool(self.pinned or self.banned or self.styles or self.plan)

    def allows(self, tokens: str) -> bool:
        """Whether a tokenised text holds no banned phrase. A hyphen counts as a space."""
        return not any(holds(unhyphenated(tokens), unhyphenated(ban)) for ban in self.banned)

    def allowed(self, phrases: Iterable[str]) -> list[str]:
        return list(filter(self.allows, phrases))


def unhyphenated(tokens: str) -> str:
    return _HYPHEN.sub(" ", tokens)
