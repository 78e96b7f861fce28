"""How much of BLEU is length: its brevity penalty, and BLEU-2 with every reply cut alike."""

from collections.abc import Sequence

import numpy as np

from rejoinder.evaluate.scores.bleu import bleu_statistics, brevity_penalty
from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.scorer import Score, TextScorer, Values

# By default every target is longer. It is fixed, so that no score depends on the other systems.
TOKENS = 20


def _measure(samples: Sequence[Sample]) -> Values:
    outputs = [sample.output.split() for sample in samples]
    cut = [" ".join(tokens[:TOKENS]) for tokens in outputs]
    counts = bleu_statistics(cut, [[sample.target] for sample in samples])
    penalty = brevity_penalty(sum(map(len, outputs)), counts[:, 1].sum())
    counts[:, 1] = np.minimum(counts[:, 1], TOKENS)  # so only a reply shorter than that pays
    return {"bleu2_equal_length": counts, "brevity_penalty": penalty}


_GROUP = Group(
    "Word overlap at equal length",
    f"BLEU-2 of each reply's first {TOKENS} tokens, against the sample's own target. The brevity "
    "penalty is the factor by which short replies lower BLEU-2 with one reply.",
    summary="length",
)

SCORER = TextScorer(
    scores=(
        Score("bleu2_equal_length", "BLEU-2 at equal length", _GROUP),
        Score("brevity_penalty", "Brevity penalty", _GROUP, digits=3, ranked=False),
    ),
    measure=_measure,
)
