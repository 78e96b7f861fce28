"""Search terms: what an index holds and a query asks for, alike in every engine.

They are the stems of the content words, folded so that a word is found however it was typeset.
Only terms are folded: passages and quotes keep their source's spelling.
"""

import re
import unicodedata
from functools import lru_cache

from rejoinder.text.content import content_stems
from rejoinder.text.stopwords import is_content_word
from rejoinder.text.tokens import holds, split_words

_UNSEEN = dict.fromkeys("\u00ad\u200b\u2060\ufeff")  # the soft hyphen, and spaces of no width
_WITHIN_WORDS = str.maketrans({**_UNSEEN, "\N{HYPHEN}": "-", "\N{NON-BREAKING HYPHEN}": "-"})
_HYPHEN = re.compile(r"\b-\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not take these letters apart.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


def whole_words(text: str) -> str:
    """The tokeniser would split a word at a soft hyphen, or at an accent that is typed apart."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_WITHIN_WORDS))


def search_terms(text: str) -> list[str]:
    return [term for word in split_words(whole_words(text)) for term in token_terms(word.lower())]


@lru_cache(maxsize=2**18)
def token_terms(token: str) -> tuple[str, ...]:
    """A compound gives its parts and the whole, so "e-mail" is found by "mail" and by "email"."""
    if not is_content_word(token):
        return ()
    parts = _folded(token).replace("-", " ").split()
    return tuple(content_stems([*parts, "".join(parts)] if len(parts) > 1 else parts))


def holds_any_form(tokens: str, phrase: str) -> bool:
    """As `holds`, but "rent-control" is in "rent controls", and "eviction" in "evictions"."""
    return holds(_stemmed(tokens), _stemmed(phrase))


def unhyphenated(tokens: str) -> str:
    return _HYPHEN.sub(" ", tokens)


@lru_cache(maxsize=2**10)  # one text is searched for many phrases in a row
def _stemmed(tokens: str) -> str:
    """Unlike search terms, these keep the stop words, numbers and marks between the stems."""
    return " ".join(" ".join(token_terms(word)) or word for word in unhyphenated(tokens).split())


def _folded(token: str) -> str:
    if token.isascii():
        return token
    apart = unicodedata.normalize("NFKD", token).casefold()
    return _ACCENTS.sub("", apart).translate(_PLAIN_LETTERS)
