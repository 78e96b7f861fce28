"""Many outputs share their references, which a score then need prepare only once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

T = TypeVar("T")

References = Sequence[Sequence[str]]  # the tokenised references of each output


def score_each(
    scorer: Callable[[Sequence[str]], Callable[[str], T]],
    outputs: Sequence[str],
    references: References,
) -> list[T]:
    """`scorer` takes one set of references, and gives the function that scores against them."""
    sharing = defaultdict(list)
    for at, (_, texts) in enumerate(zip(outputs, references, strict=True)):
        sharing[tuple(texts)].append(at)
    scores: dict[int, T] = {}
    for texts, places in sharing.items():
        score = cache(scorer(texts))
        scores |= {at: score(outputs[at]) for at in places}
    return [scores[at] for at in range(len(outputs))]
