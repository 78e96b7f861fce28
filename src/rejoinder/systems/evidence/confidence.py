"""How sure it is that a statement takes a side, from all that is known of it.

No one model is sure enough on news. The weights are a logistic regression's, on 579 model-labelled
statements that were found against 65 opinions.
"""

import math

from rejoinder.systems.evidence.candidates import argument_cues
from rejoinder.systems.evidence.screening import Lead

BIAS = -1.87
JUDGED = 0.5  # of the careful model's log-odds
OTHER_SIDE = -0.41  # of the quick model's log-probability of the other side
CUES = 0.51
ARTICLE = 0.54
RELEVANCE = 0.12
ENOUGH_RELEVANCE = 2.0  # a higher logit only means more of the opinion's own words
PROMISE = 0.2  # stands in for relevance, until the reranker has read a statement

_LEAST = 1e-4  # no probability is taken to be nearer to 0 or 1


def prospect(lead: Lead) -> float:
    """To rank by before the careful model has read it, with the quick one standing in."""
    return _screened(lead) + JUDGED * _log_odds(lead.chance) + PROMISE * lead.candidate.promise


def confidence(lead: Lead, relevance: float, on_point: float, on_claim: float) -> float:
    """The last two are the careful model's probabilities of the side."""
    judged = JUDGED * (_log_odds(on_point) + _log_odds(on_claim)) / 2
    total = _screened(lead) + judged + RELEVANCE * min(relevance, ENOUGH_RELEVANCE)
    return 1 / (1 + math.exp(-total))


def _screened(lead: Lead) -> float:
    return (
        BIAS
        + OTHER_SIDE * math.log(max(lead.other_chance, _LEAST))
        + CUES * argument_cues(lead.candidate.text)
        + ARTICLE * lead.article_lean
    )


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _LEAST) / max(1 - chance, _LEAST))
