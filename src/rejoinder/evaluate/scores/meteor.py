"""METEOR with exact and Porter-stem matches. It has no synonyms, so it needs no WordNet.

It equals nltk's when that finds no synonym, but prepares each text once for all its comparisons.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from nltk.stem.porter import PorterStemmer

from rejoinder.evaluate.scores.groups import OVERLAP, SINGLE_OVERLAP
from rejoinder.evaluate.scores.references import References, against_both, score_each
from rejoinder.evaluate.scores.scorer import Score, TextScorer

ALPHA, BETA, GAMMA = 0.9, 3, 0.5  # nltk's defaults

Places = dict[Hashable, int]

_stem = lru_cache(maxsize=2**18)(PorterStemmer().stem)


def meteor(outputs: Sequence[str], references: References) -> list[float]:
    """0 to 100, each output against its best reference."""
    return score_each(_scorer, outputs, references)


class _Text:
    def __init__(self, text: str) -> None:
        tokens = text.lower().split()
        self.stems: list[str] = list(map(_stem, tokens))
        self.words = _places(enumerate(tokens))

    @cached_property
    def stem_bag(self) -> set[Hashable]:
        return set(_places(enumerate(self.stems)))

    @cached_property
    def pair_bag(self) -> set[Hashable]:
        return set(_places(enumerate(pairwise(self.stems))))

    def stems_left(self, matched: Iterable[int], wanted: set[str]) -> Places:
        left = sorted(set(range(len(self.stems))).difference(matched))
        return _places((at, stem) for at in left if (stem := self.stems[at]) in wanted)


def _places(items: Iterable[tuple[int, Hashable]]) -> Places:
    """Repeats are numbered from the end, so that two texts' equal keys are the ones to match."""
    places: Places = {}
    seen: dict[Hashable, int] = {}
    for at, item in reversed(list(items)):
        if item in places:
            seen[item] = seen.get(item, 0) + 1
            places[item, seen[item]] = at
        else:
            places[item] = at
    return places


def _scorer(references: Sequence[str]) -> Callable[[str], float]:
    prepared = [_Text(text) for text in references]

    def score(output: str) -> float:
        """Only the references that could beat the best so far are aligned."""
        ours, best = _Text(output), 0.0
        if len(prepared) == 1:
            return _aligned(ours, prepared[0])
        ceilings = [(_ceiling(ours, theirs), at) for at, theirs in enumerate(prepared)]
        for ceiling, at in sorted(ceilings, reverse=True):
            if ceiling <= best:
                break
            best = max(best, _aligned(ours, prepared[at]))
        return best

    return score


def _aligned(output: _Text, reference: _Text) -> float:
    """Words match first, then the stems of those that are left."""
    matched = _matches(output.words, reference.words)
    shared = set(output.stems).intersection(reference.stems)
    matched |= _matches(
        output.stems_left(matched, shared), reference.stems_left(matched.values(), shared)
    )
    joins = sum(matched.get(ours + 1) == theirs + 1 for ours, theirs in matched.items())
    return _formula(output, reference, len(matched), len(matched) - joins)


def _matches(ours: Places, theirs: Places) -> dict[int, int]:
    return {ours[key]: theirs[key] for key in ours.keys() & theirs.keys()}


def _ceiling(output: _Text, reference: _Text) -> float:
    """The score if every shared pair of stems joined two matches into one chunk."""
    matches = len(output.stem_bag & reference.stem_bag)
    joins = len(output.pair_bag & reference.pair_bag)
    return _formula(output, reference, matches, max(matches - joins, 1))


def _formula(output: _Text, reference: _Text, matches: int, chunks: int) -> float:
    if not matches:
        return 0.0
    f_mean = matches / (ALPHA * len(reference.stems) + (1 - ALPHA) * len(output.stems))
    return 100 * f_mean * (1 - GAMMA * (chunks / matches) ** BETA)


SCORER = TextScorer(
    scores=(
        Score("meteor", "METEOR", OVERLAP),
        Score("meteor_single", "METEOR", SINGLE_OVERLAP, headline=False),
    ),
    measure=lambda samples: against_both("meteor", meteor, samples),
    version=0,
)
