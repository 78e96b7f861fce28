"""How long and how varied tokenised outputs are (thesis 7.1.1)."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from statistics import fmean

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
