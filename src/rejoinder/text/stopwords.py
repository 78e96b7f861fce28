"""Content words without a stemmer, which a training image lacks."""

from functools import cache, lru_cache

from rejoinder.config.files import CONF, read_text


@lru_cache(maxsize=2**18)
def is_content_word(token: str) -> bool:
    """Not a stop word, a number, a mark or one letter."""
    return token not in _stop_words() and sum(map(str.isalpha, token)) >= 2


def content_words(tokens: str) -> list[str]:
    return list(filter(is_content_word, tokens.split()))


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(read_text(CONF / "stopwords.txt").split())
