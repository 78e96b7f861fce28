"""The evidence of Hua and Wang (2018): the retrieved sentences that are most like the query."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rejoinder.store.rows import ExampleInput, Tokens
from rejoinder.text.stopwords import content_words
from rejoinder.text.tokens import holds

_SENTENCE_END = re.compile(r'(?<= [.?!]) (?![.?!")])')


def token_sentences(tokens: str) -> list[str]:
    return _SENTENCE_END.split(tokens)


def source_sentences(row: ExampleInput, places: Iterable[int]) -> Iterator[str]:
    """For these places in an example's bank, the passage's sentence that holds the phrase."""
    passages = {passage["passage_id"]: passage["tokens"] for passage in row["passages"]}
    for phrase in map(row["bank"].__getitem__, places):
        sentences = token_sentences(passages.get(phrase["passage_id"], ""))
        yield from [sentence for sentence in sentences if holds(sentence, phrase["tokens"])][:1]


def rerank(text: str, passages: Sequence[Tokens], count: int) -> list[Tokens]:
    """The best sentences by the cosine of TF-IDF vectors, less any that shares no content word.

    The documents are the passages' n distinct sentences, and idf = 1 + ln((1 + n) / (1 + df)).
    """
    sources: dict[str, str] = {}
    for passage in passages:
        for sentence in token_sentences(passage["tokens"]):
            sources.setdefault(sentence, passage["passage_id"])
    counts = {sentence: Counter(content_words(sentence)) for sentence in sources}
    holding = Counter(word for words in counts.values() for word in words)
    idf = {word: 1 + math.log((1 + len(counts)) / (1 + df)) for word, df in holding.items()}
    query = Counter(content_words(text))
    scores = {}
    for sentence, words in counts.items():
        if product := sum(tf * query[w] * idf[w] ** 2 for w, tf in words.items() if w in query):
            scores[sentence] = product / math.hypot(*(tf * idf[w] for w, tf in words.items()))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    return [{"passage_id": sources[sentence], "tokens": sentence} for sentence in best]
