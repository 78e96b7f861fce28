"""Capitals for a text that a network wrote in lower case."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from rejoinder.text.stopwords import is_content_word

_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W\d_]+")  # u.s. is one
_INSIDE_SENTENCE = re.compile(rf"(?<=[\w,] )(?:{_WORD.pattern})")


def usual_cases(texts: Iterable[str]) -> dict[str, str]:
    """Each content word's commonest form where it opens no sentence, by its lower case."""
    counts = Counter(word for text in texts for word in _INSIDE_SENTENCE.findall(text))
    rarest_first = sorted(counts, key=lambda word: (counts[word], word))  # lower case wins a tie
    return {word.lower(): word for word in rarest_first if is_content_word(word.lower())}


def recased(text: str, cases: Mapping[str, str]) -> str:
    """No capital is taken away."""

    def usual(match: re.Match[str]) -> str:
        form = cases.get(match[0].lower(), match[0])
        return match[0] if form.islower() else form

    return _WORD.sub(usual, text)
