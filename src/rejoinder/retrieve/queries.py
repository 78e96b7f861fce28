"""What to search for, and how the answers to several queries merge (thesis 4.3.2)."""

from collections.abc import Iterable

from rejoinder.config.settings import RetrieveSettings
from rejoinder.store.schemas import Row
from rejoinder.text.content import content_stems
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import tokenize

MAX_QUERY_TERMS = 128  # an unpunctuated page is one sentence
K1, B = 1.2, 0.75  # BM25's, in every engine
# The order in which terms are summed moves a score's last bits, and must not decide a tie.
SCORE_DECIMALS = 4


def index_terms(passage: Row) -> str:
    return " ".join(content_stems(passage["tokens"].split()))


def queries(text: str, settings: RetrieveSettings) -> list[str]:
    """One for each sentence with enough content: its distinct stems, sorted and joined."""
    found = set()
    for sentence in split_sentences(text):
        stems = content_stems(tokenize(sentence))
        distinct = list(dict.fromkeys(stems))
        if (
            len(stems) > settings.content_words_over
            and len(distinct) > settings.distinct_words_over
        ):
            found.add(_query(distinct))
    return sorted(found)


def whole_query(text: str) -> str:
    """One query of all the text's content, however little."""
    return _query(list(dict.fromkeys(content_stems(tokenize(text)))))


def _query(distinct: list[str]) -> str:
    return " ".join(sorted(distinct[:MAX_QUERY_TERMS]))


def best_hits(hits: Iterable[Row], limit: int) -> list[Row]:
    """Each passage once, at its best score. Ties go to the lower id."""
    best: dict[str, Row] = {}
    for hit in sorted(hits, key=lambda hit: (-hit["score"], hit["passage_id"])):
        best.setdefault(hit["passage_id"], hit)
    return list(best.values())[:limit]
