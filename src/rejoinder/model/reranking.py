"""The evidence of Hua and Wang (2018): the retrieved sentences that are most like the query."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from rejoinder.config.files import CONF, read_text
from rejoinder.store.schemas import Row

_SENTENCE_END = re.compile(r'(?<= [.?!]) (?![.?!")])')


def token_sentences(tokens: str) -> list[str]:
    return _SENTENCE_END.split(tokens)


def rerank(text: str, passages: Sequence[Row], count: int) -> list[Row]:
    """The best sentences by the cosine of TF-IDF vectors, less any that shares no content word.

    The documents are the passages' n distinct sentences, and idf = 1 + ln((1 + n) / (1 + df)).
    """
    sources: dict[str, str] = {}
    for passage in passages:
        for sentence in token_sentences(passage["tokens"]):
            sources.setdefault(sentence, passage["passage_id"])
    counts = {sentence: _content_counts(sentence) for sentence in sources}
    holding = Counter(word for words in counts.values() for word in words)
    idf = {word: 1 + math.log((1 + len(counts)) / (1 + df)) for word, df in holding.items()}
    query = _content_counts(text)
    scores = {}
    for sentence, words in counts.items():
        if product := sum(tf * query[w] * idf[w] ** 2 for w, tf in words.items() if w in query):
            scores[sentence] = product / math.hypot(*(tf * idf[w] for w, tf in words.items()))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    return [{"passage_id": sources[sentence], "tokens": sentence} for sentence in best]


@lru_cache(maxsize=2**18)
def is_content_word(token: str) -> bool:
    """Unstemmed, as training must run on an image that has no stemmer."""
    return token not in _stop_words() and sum(map(str.isalpha, token)) >= 2


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(read_text(CONF / "stopwords.txt").split())


def _content_counts(tokens: str) -> Counter[str]:
    return Counter(filter(is_content_word, tokens.split()))
