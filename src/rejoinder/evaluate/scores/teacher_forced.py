"""How well a network predicts the targets and their plans.

These need the network, so `evaluate.likelihood` measures them while the replies are generated.
They reach the scores through the manifest of the outputs, and are only named here.
"""

from rejoinder.evaluate.scores.groups import PLANS, Group
from rejoinder.evaluate.scores.scorer import Score, Scorer

_LIKELIHOOD = Group(
    "Likelihood of the targets",
    "Lower is better, within a family. A planner is given each target's true plan, and pays "
    "for a rare word that it can copy. A 2018 system is given any true keyphrases, and pays "
    "only for an unknown word.",
    summary="networks",
)

SCORER = Scorer(
    scores=(
        Score("perplexity", "Perplexity", _LIKELIHOOD, digits=1, ranked=False),
        Score("unigram_perplexity", "Unigram model", _LIKELIHOOD, digits=1, ranked=False),
        Score("selection_f1", "Selection F1", PLANS),
        Score(
            "first_phrases_f1",
            "First phrases F1",
            PLANS,
            headline_label="First phrases",
            ranked=False,
        ),
        Score("selection_map", "Selection MAP", PLANS, headline=False),
        Score("first_phrases_map", "First phrases MAP", PLANS, headline=False, ranked=False),
    ),
)
