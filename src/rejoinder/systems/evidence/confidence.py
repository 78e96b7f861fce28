"""How sure it is that a statement takes a side, and how good a quote it makes.

No one model is sure enough on news. The weights were set by logistic regression and by trial, on
model-labelled statements that were found against 115 opinions.
"""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from rejoinder.systems.evidence.candidates import argument_cues
from rejoinder.systems.evidence.screening import Lead
from rejoinder.text.prose import is_quotation, prose_sentences

BIAS = -2.07
JUDGED = 0.5  # of the careful model's log-odds
SCREENED = 0.25  # of the quick model's, until the careful one has read a statement
OTHER_SIDE = -0.5  # of the quick model's log-probability of the other side
CUES = 0.51
ARTICLE = 0.9
RELEVANCE = 0.12
ENOUGH_RELEVANCE = 2.0  # a higher logit only means more of the opinion's own words
PROMISE = 0.2  # stands in for relevance, until the reranker has read a statement

EASY_WORDS = (20, 40)  # a shorter statement seldom gives a reason, and a longer one is unwieldy
SHORT_COST, LONG_COST = 0.05, 0.02  # for each word
SENTENCE_COST, JOINED_COST, SPEAKERLESS_COST = 0.3, 0.3, 0.5
FINDING_WORTH = 0.4

JOINED_ON = re.compile(r"(?:And|But|Yet|So|Still|However|Also|Indeed|Nevertheless|Meanwhile)\b")
_FINDING = re.compile(r"\b(?:stud(?:y|ies)|research\w*|evidence|analys[ie]s|found|concluded?)\b")
_LEAST = 1e-4  # no probability is taken to be nearer to 0 or 1


def prospect(lead: Lead) -> float:
    """To rank by before the reranker has read it."""
    return _screened(lead) + JUDGED * _log_odds(lead.chance) + PROMISE * lead.candidate.promise


def standing(lead: Lead) -> float:
    """To rank by before the careful model has read it."""
    return _screened(lead) + _relevant(lead) + SCREENED * _log_odds(lead.chance)


def confidence(lead: Lead, chances: Sequence[float]) -> float:
    """`chances` are the careful model's probabilities of the side."""
    total = _screened(lead) + _relevant(lead) + JUDGED * fmean(map(_log_odds, chances))
    return 1 / (1 + math.exp(-total))


def quotability(statement: str) -> float:
    """What its form adds to a statement's merit, or takes from it."""
    words, (fewest, most) = len(statement.split()), EASY_WORDS
    return (
        FINDING_WORTH * bool(_FINDING.search(statement))
        - SHORT_COST * max(fewest - words, 0)
        - LONG_COST * max(words - most, 0)
        - SENTENCE_COST * (len(prose_sentences(statement)) - 1)
        - JOINED_COST * bool(JOINED_ON.match(statement))
        - SPEAKERLESS_COST * is_quotation(statement)
    )


def _screened(lead: Lead) -> float:
    return (
        BIAS
        + OTHER_SIDE * math.log(max(lead.other_chance, _LEAST))
        + CUES * argument_cues(lead.candidate.text)
        + ARTICLE * lead.article_lean
    )


def _relevant(lead: Lead) -> float:
    return RELEVANCE * min(lead.relevance, ENOUGH_RELEVANCE)


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _LEAST) / max(1 - chance, _LEAST))
