"""How long and how varied tokenised outputs are (thesis 7.1.1)."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache, partial
from statistics import fmean

from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.scorer import Score, TextScorer, Values

_MEASURES = ("length", "distinct_1", "distinct_2", "distinct_3", "type_token_ratio")


def diversity(outputs: Sequence[str]) -> dict[str, Sequence[float]]:
    """Each output's tokens, distinct n-grams, and ratio of types to tokens."""

    @cache
    def measured(output: str) -> tuple[float, ...]:
        tokens = output.split()
        shifted = [tokens, tokens[1:], tokens[2:]]
        distinct = [len(set(zip(*shifted[:n], strict=False))) for n in (1, 2, 3)]
        return len(tokens), *distinct, distinct[0] / max(len(tokens), 1)

    return dict(zip(_MEASURES, zip(*map(measured, outputs), strict=True), strict=True))


def repeated_share(outputs: Sequence[str], threads: Sequence[Hashable]) -> float:
    """The percentage that another thread also got, word for word.

    Samples of one thread often have the same input, so their repeats say nothing of a system.
    """
    threads_with = Counter(output for output, _ in set(zip(outputs, threads, strict=True)))
    return 100 * fmean(threads_with[output] > 1 for output in outputs)


def describe(outputs: Sequence[str], threads: Sequence[Hashable]) -> dict[str, float]:
    means = {name: fmean(values) for name, values in diversity(outputs).items()}
    return means | {"repeated": repeated_share(outputs, threads)}


def _measure(samples: Sequence[Sample]) -> Values:
    outputs, threads = [s.output for s in samples], [s.thread_id for s in samples]
    return {**diversity(outputs), "repeated": repeated_share(outputs, threads)}


_GROUP = Group(
    "Length and diversity",
    "Means over the replies. Repeated is the percentage that another thread also got.",
)
_score = partial(Score, group=_GROUP, ranked=False)

SCORER = TextScorer(
    scores=(
        _score("length", "Length"),
        _score("distinct_1", "Distinct words", headline=False),
        _score("distinct_2", "Distinct bigrams", headline=False),
        _score("distinct_3", "Distinct trigrams", headline=False),
        _score("type_token_ratio", "Type-token ratio", digits=3, headline=False),
        _score("repeated", "Repeated", headline=False),
    ),
    measure=_measure,
    version=0,
)
