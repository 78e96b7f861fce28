"""What a user asks of a plan: phrases to pin or to ban, and sentences' styles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rejoinder.text.terms import holds_any_form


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
        """Whether a tokenised text holds no banned phrase, in any form."""
        return not any(holds_any_form(tokens, ban) for ban in self.banned)

    def allowed(self, phrases: Iterable[str]) -> list[str]:
        return list(filter(self.allows, phrases))
