"""Content words: the tokens that carry a topic."""

from collections.abc import Iterable
from functools import lru_cache

from rejoinder.text.stopwords import is_content_word

MAX_STEM_CHARACTERS = 100  # Lucene would split a much longer one, unlike the embedded index


@lru_cache(maxsize=2**18)
def content_stem(token: str) -> str | None:
    """The stem of a lower-case token; None for a stop word, a number, a mark or one letter."""
    if not is_content_word(token):
        return None
    from Stemmer import Stemmer  # here, since `train` must load on an image that lacks it

    stem: str = Stemmer("english", 0).stemWord(token)
    return stem[:MAX_STEM_CHARACTERS]


def content_stems(tokens: Iterable[str]) -> list[str]:
    return list(filter(None, map(content_stem, tokens)))


def stem_set(tokens: str) -> set[str]:
    return set(content_stems(tokens.split()))
