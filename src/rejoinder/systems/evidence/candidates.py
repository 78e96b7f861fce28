"""The statements that may bear on an opinion, ranked without a model: by article, then by sentence.

A search of the news gives thousands, and the stance model has time to read about a hundred.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rejoinder.config.files import CONF, read_toml
from rejoinder.config.settings import RebuttalSettings
from rejoinder.records import Passage
from rejoinder.retrieve.retriever import Hit, Retriever, distinct
from rejoinder.systems.evidence.statements import statements
from rejoinder.text.terms import search_terms

WHOLE_ARTICLES = 12  # the best ones, which are read even where they do not match the query
# What a share of the subject's words is worth, by where they are found.
IN_STATEMENT, IN_PASSAGE, IN_ARTICLE, IN_TITLE = 3.0, 1.0, 1.5, 1.0
CUE_WEIGHT = 0.8


@dataclass(frozen=True, eq=False)
class Candidate:
    passage: Passage
    text: str
    terms: frozenset[str]
    promise: float  # how likely it looks to be an argument on the subject


def search_candidates(
    retriever: Retriever, queries: Sequence[str], settings: RebuttalSettings
) -> tuple[list[Hit], list[Candidate]]:
    """The passages that match, and their statements. The first query states the subject."""
    subject = queries[0]
    answers = retriever.search_all([*queries, f"{subject} {settings.dissent}"], settings.depth)
    hits = distinct(hit for answer in answers for hit in answer)
    terms = cache(lambda text: frozenset(search_terms(text)))
    best = [hit for answer in answers[:-1] for hit in answer[: settings.passages]]
    weights = _subject_weights(
        retriever.rarity(" ".join(queries)),
        [terms(f"{hit.title or ''} {hit.text}") for hit in best],
    )

    def share(text: str) -> float:
        return sum(weights[term] for term in weights.keys() & terms(text))

    by_article: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        if share(hit.text):
            by_article[hit.url].append(hit)
    merits = {
        url: IN_ARTICLE * _mean_of_best([share(hit.text) for hit in own])
        + IN_TITLE * share(own[0].title or "")
        for url, own in by_article.items()
    }
    leading = sorted(merits, key=merits.__getitem__, reverse=True)[:WHOLE_ARTICLES]
    matching = [hit for own in by_article.values() for hit in own]
    passages: dict[str, Passage] = {
        passage.passage_id: passage
        for passage in (*matching, *retriever.surrounding([by_article[url][0] for url in leading]))
    }
    found = {
        text: Candidate(
            passage,
            text,
            terms(text),
            IN_STATEMENT * share(text)
            + IN_PASSAGE * share(passage.text)
            + merits.get(passage.url, 0)
            + CUE_WEIGHT * argument_cues(text),
        )
        for passage in reversed(passages.values())
        for text in statements(passage.text)
    }
    return matching, sorted(found.values(), key=lambda candidate: -candidate.promise)


def argument_cues(text: str) -> float:
    lowered = text.lower()
    return sum(weight for weight, pattern in _cues() if pattern.search(lowered))


def _subject_weights(
    rarity: Mapping[str, float], best: Sequence[frozenset[str]]
) -> dict[str, float]:
    """Each term's share of the subject: how rare it is, times how many of the best hits hold it.

    Rarity alone would put "strangling" above "banks" in "Red tape is strangling small banks".
    """
    holders = Counter(term for terms in best for term in terms)
    weights = {term: value * holders[term] for term, value in rarity.items()}
    total = sum(weights.values()) or 1
    return {term: weight / total for term, weight in weights.items()}


def _mean_of_best(shares: list[float], count: int = 3) -> float:
    """An article that returns to the subject is about it, where one mention is an aside."""
    return sum(sorted(shares)[-count:]) / count


@cache
def _cues() -> list[tuple[float, re.Pattern[str]]]:
    groups = read_toml(CONF / "arguments.toml").values()
    return [(group["weight"], re.compile(rf"\b(?:{group['pattern']})\b")) for group in groups]
