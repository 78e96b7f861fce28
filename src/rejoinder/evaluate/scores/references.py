"""Many outputs share their references, which a score then need prepare only once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from rejoinder.evaluate.scores.inputs import Sample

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


def against_both(
    name: str, score: Callable[[Sequence[str], References], T], samples: Sequence[Sample]
) -> dict[str, T]:
    """Against every target of the same post and history and, as `_single`, the sample's own."""
    outputs = [sample.output for sample in samples]
    return {
        name: score(outputs, [sample.references for sample in samples]),
        f"{name}_single": score(outputs, [[sample.target] for sample in samples]),
    }
