"""What to search for, and how the answers to several queries merge (thesis 4.3.2)."""

from collections.abc import Callable, Iterable
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rejoinder.config.data_settings import RetrieveSettings
from rejoinder.store.root import Result
from rejoinder.text.content import content_stems
from rejoinder.text.sentences import split_sentences
from rejoinder.text.terms import search_terms, token_terms
from rejoinder.text.tokens import tokenize

MAX_QUERY_TERMS = 128  # an unpunctuated page is one sentence
K1, B = 1.2, 0.75  # BM25's, in every engine
# The order in which terms are summed moves a score's last bits, and must not decide a tie.
SCORE_DECIMALS = 4
INDEX_DETAILS = {"terms": "folded"}  # for the manifest of every new index

Analyzer = Callable[[str], list[str]]  # from a text to its terms


class ScoredId(TypedDict):
    passage_id: str
    score: float


def analyzer(index: Result) -> Analyzer:
    """An index is asked in its own terms, and the first release's holds unfolded stems."""
    return search_terms if "terms" in index.details else _unfolded_terms


def _unfolded_terms(text: str) -> list[str]:
    return content_stems(tokenize(text))


def index_terms(tokens: str) -> str:
    return " ".join(term for token in tokens.split() for term in token_terms(token))


def idf(holders: ArrayLike, passages: int) -> NDArray[np.float64]:
    """Lucene's inverse document frequency, of terms that so many of the passages hold."""
    counts = np.asarray(holders, np.float64)
    return np.log1p((passages - counts + 0.5) / (counts + 0.5))


def queries(text: str, settings: RetrieveSettings, terms: Analyzer = search_terms) -> list[str]:
    """One for each sentence with enough content words. A compound counts as one word."""
    found = set()
    for sentence in split_sentences(text):
        words = _unfolded_terms(sentence)
        if (
            len(words) > settings.content_words_over
            and len(set(words)) > settings.distinct_words_over
        ):
            found.add(whole_query(sentence, terms))
    return sorted(found)


def whole_query(text: str, terms: Analyzer = search_terms) -> str:
    """One query of all the text's content, however little: its distinct terms, sorted."""
    return " ".join(sorted(list(dict.fromkeys(terms(text)))[:MAX_QUERY_TERMS]))


def best_hits(hits: Iterable[ScoredId], limit: int) -> list[ScoredId]:
    """Each passage once, at its best score. Ties go to the lower id."""
    best: dict[str, ScoredId] = {}
    for hit in sorted(hits, key=lambda hit: (-hit["score"], hit["passage_id"])):
        best.setdefault(hit["passage_id"], hit)
    return list(best.values())[:limit]
