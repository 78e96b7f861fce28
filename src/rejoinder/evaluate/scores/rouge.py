"""Unstemmed ROUGE-L F, equal to rouge-score's but without its table for each pair of texts."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from rouge_score.tokenize import tokenize

from rejoinder.evaluate.scores.groups import OVERLAP, SINGLE_OVERLAP
from rejoinder.evaluate.scores.references import References, against_both, score_each
from rejoinder.evaluate.scores.scorer import Score, TextScorer


def rouge_l(outputs: Sequence[str], references: References) -> list[float]:
    """0 to 100, each output against its best reference."""
    return score_each(_scorer, outputs, references)


def _scorer(references: Sequence[str]) -> Callable[[str], float]:
    """The longest common subsequence by bits, for all the references at once.

    A row of the usual table is one integer, with a bit for each word of a reference and a 0 where
    the row rises. The references lie side by side in it, a spare bit apart to stop each carry.
    """
    places: dict[str, int] = defaultdict(int)
    spans, start = [], 0
    for reference in references:
        words = tokenize(reference, stemmer=None)
        for at, word in enumerate(words, start):
            places[word] |= 1 << at
        spans.append((((1 << len(words)) - 1) << start, len(words)))
        start += len(words) + 1
    every = sum(bits for bits, _ in spans)

    def score(output: str) -> float:
        words, row = tokenize(output, stemmer=None), every
        for found in filter(None, map(places.get, words)):
            matched = row & found
            row = ((row + matched) | (row ^ matched)) & every
        rises = every ^ row
        return max(200 * (rises & bits).bit_count() / (len(words) + n or 1) for bits, n in spans)

    return score


SCORER = TextScorer(
    scores=(
        Score("rouge_l", "ROUGE-L", OVERLAP),
        Score("rouge_l_single", "ROUGE-L", SINGLE_OVERLAP, headline=False),
    ),
    measure=lambda samples: against_both("rouge_l", rouge_l, samples),
    version=0,
)
