"""Claim, premise or filler, by the rules of the thesis's table 4.2 or learned from examples."""

import re
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any, Protocol

from rejoinder.config.files import read_toml
from rejoinder.errors import UserError
from rejoinder.store.schemas import STYLES
from rejoinder.text.learned_styles import learn_styles
from rejoinder.text.tokens import tokenized


class StyleLabeller(Protocol):
    def label(self, tokens: str) -> str:
        """The style of a tokenised sentence."""


@dataclass(frozen=True)
class StyleRules:
    claim: re.Pattern[str]
    premise: re.Pattern[str]

    def label(self, tokens: str) -> str:
        """A claim pattern wins over a premise pattern."""
        if self.claim.search(tokens):
            return "claim"
        return "premise" if self.premise.search(tokens) else "filler"


def load_styles(path: Traversable) -> StyleLabeller:
    """A file has patterns, or a table `examples` of sentences to learn from."""
    table = read_toml(path)
    return _learned(table["examples"], path) if "examples" in table else _rules(table, path)


def _learned(examples: Any, path: Traversable) -> StyleLabeller:
    for style in STYLES:
        own = examples.get(style) if isinstance(examples, dict) else None
        if not (own and isinstance(own, list) and all(isinstance(text, str) for text in own)):
            raise UserError(f"{path} needs `examples.{style}`, a list of sentences.")
    return learn_styles((tokenized(text), style) for style in STYLES for text in examples[style])


def _rules(table: dict[str, Any], path: Traversable) -> StyleRules:
    forms = table.get("forms", {})

    def any_form(word: re.Match[str]) -> str:
        return f"(?:{'|'.join([word[0], *forms[word[0]]])})" if word[0] in forms else word[0]

    def compiled(style: str) -> re.Pattern[str]:
        patterns = table.get(style)
        if not patterns or not isinstance(patterns, list):
            raise UserError(f"{path} needs `{style}`, a list of patterns.")
        try:
            either = "|".join(re.sub(r"(?<!\\)\b[a-z]+\b", any_form, p) for p in patterns)
            return re.compile(rf"(?<!\S)(?:{either})(?!\S)")
        except (re.error, TypeError) as error:
            raise UserError(f"A {style} pattern in {path} is not valid: {error}.") from error

    return StyleRules(compiled("claim"), compiled("premise"))
