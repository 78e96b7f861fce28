"""A naive Bayes labeller of styles, on a sentence's words, its opening and its length.

It learns in milliseconds, so no weights are stored, and a reply need not load a library for it.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

LENGTH_STEP, LONGEST = 6, 30  # tokens


@dataclass(frozen=True)
class LearnedStyles:
    priors: dict[str, float]  # log P(style)
    likelihoods: dict[str, dict[str, float]]  # log P(feature | style), by feature

    def label(self, tokens: str) -> str:
        known = [self.likelihoods[f] for f in _features(tokens) if f in self.likelihoods]
        return max(self.priors, key=lambda s: self.priors[s] + sum(own[s] for own in known))


def learn_styles(labelled: Iterable[tuple[str, str]]) -> LearnedStyles:
    """From tokenised sentences with their styles. Counts are add-one smoothed."""
    sentences: Counter[str] = Counter()
    counts: dict[str, Counter[str]] = {}
    for tokens, style in labelled:
        sentences[style] += 1
        counts.setdefault(style, Counter()).update(_features(tokens))
    features = set[str]().union(*counts.values())
    totals = {style: own.total() + len(features) for style, own in counts.items()}
    return LearnedStyles(
        {style: math.log(count / sentences.total()) for style, count in sentences.items()},
        {f: {s: math.log((counts[s][f] + 1) / totals[s]) for s in counts} for f in features},
    )


def _features(tokens: str) -> list[str]:
    """Each once. All numbers are one word, and a space keeps the others apart from any word."""
    words = ["0" if word[0].isdigit() else word for word in tokens.split()]
    length = min(len(words), LONGEST) // LENGTH_STEP
    openings = (f"opens {' '.join(words[:count])}" for count in (1, 2))
    return list(dict.fromkeys([*words, *openings, f"length {length}"]))
