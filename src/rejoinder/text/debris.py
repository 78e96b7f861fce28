"""Captions, prompts and the like, which sit in an article's text without being part of it."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from rejoinder.config.files import CONF, read_text

CAPTION_WORDS = 70  # a longer paragraph is the article's own, with a credit dropped into it


class Debris:
    """The patterns of conf/debris.toml that can match in one text, and a count of what they did."""

    def __init__(self, text: str) -> None:
        self.found: Counter[str] = Counter()
        flat = " ".join(text.split())
        self._holds = [(kind, exact) for kind, loose, exact in _holds() if loose.search(flat)]

    def without_inline(self, line: str) -> str:
        for key, pattern in _patterns()["inline"].items():
            if key in line:
                line, count = re.subn(pattern, r"\1", line)
                self.found["inline"] += count
        return line.strip()

    def mark(self, sentences: Sequence[str]) -> list[bool]:
        """Which of a paragraph's sentences are debris."""
        kinds = list(map(self._kind, sentences))
        spreading = next((k for k in kinds if k and _patterns()[k].get("paragraph")), None)
        if spreading and sum(sentence.count(" ") + 1 for sentence in sentences) <= CAPTION_WORDS:
            kinds = [spreading] * len(sentences)
        self.found.update(filter(None, kinds))
        return list(map(bool, kinds))

    def _kind(self, sentence: str) -> str | None:
        if start := _starts().match(sentence):
            return start.lastgroup
        return next((kind for kind, pattern in self._holds if pattern.search(sentence)), None)


@cache
def _patterns() -> dict[str, dict[str, Any]]:
    return tomllib.loads(read_text(CONF / "debris.toml"))


@cache
def _starts() -> re.Pattern[str]:
    kinds = {kind: table["starts"] for kind, table in _patterns().items() if table.get("starts")}
    return re.compile("|".join(f"(?P<{kind}>{'|'.join(each)})" for kind, each in kinds.items()))


@cache
def _holds() -> list[tuple[str, re.Pattern[str], re.Pattern[str]]]:
    """Each pattern twice: without its `$`, to try on a whole text, and as it is written."""
    return [
        (kind, re.compile(pattern.replace("$", "")), re.compile(pattern))
        for kind, table in _patterns().items()
        for pattern in table.get("holds", ())
    ]
