"""How well a model's labels agree with people's."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean


def macro_f1(labels: Sequence[tuple[str, str]]) -> float:
    """From pairs of the true label and the given one, 0 to 1, over the labels that are ever true.

    So in a set that has no neutral texts, calling one neutral is simply a miss.
    """
    true, given = Counter(label for label, _ in labels), Counter(label for _, label in labels)
    right = Counter(label for label, other in labels if label == other)
    return fmean(2 * right[label] / (true[label] + given[label]) for label in true)
