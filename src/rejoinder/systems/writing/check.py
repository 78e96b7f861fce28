"""The check that each written sentence must pass before anyone sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rejoinder.corpus.points import Points
from rejoinder.models.pretrained.support import SupportModel
from rejoinder.models.stance import Pair
from rejoinder.models.stance.model import StanceModel
from rejoinder.systems.edits import Edits
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import is_near_copy
from rejoinder.systems.writing.facts import appeals_to_research, new_figures, new_names
from rejoinder.text.prose import has_stop
from rejoinder.text.terms import search_terms
from rejoinder.text.tokens import tokenized

# The mean chance that a sentence backs the opinion, or denies the counter-claim.
MOST_AGREEMENT = 0.4
MOST_SETTLED_AGREEMENT = 0.5  # a model that has taken its side seldom drifts until it is answered
MOST_BACKING = 0.8  # the first chance alone, which a muddled counter-claim must not outweigh
LEAST_SUPPORT = 0.85  # the entailment model's probability
MOST_NEW_TERMS = 1  # entailment misses it when a freer wording shifts a date, cause or speaker
MIN_TERMS = 4  # a shorter sentence is too like any other to be called a repeat

# The model speaks of its task, where it should argue.
_ASIDE = re.compile(
    r"^(?:(?:i |my )?apolog|(?:i'm |i am )?sorry|here (?:is|are)|here's|the (?:source|user) )"
    r"|^i disagree with \"|^i'm not sure\b"
    r"|\b(?:as an ai|i (?:cannot|can't) (?:help|assist|argue|provide))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Check:
    """Each method names a sentence's first fault, as conf/writer.toml does, or else gives ""."""

    stance: StanceModel
    support: SupportModel
    points: Points
    edits: Edits
    debate: str  # all that its author wrote, whose figures and names need no source
    counter: str = ""  # the counter-claim, once there is one

    def reasoning(self, sentence: str, said: Sequence[str]) -> str:
        if fault := self._wording(sentence):
            return fault
        invented = new_figures(sentence, self.debate) + new_names(sentence, self.debate)
        if invented or appeals_to_research(sentence):
            return "unsourced"
        return "repeated" if _repeats(sentence, said, self.points.claim) else self.side(sentence)

    def supported(self, sentence: str, source: Candidate) -> str:
        text = source.passage.text
        if fault := self._wording(sentence) or self.side(sentence):
            return fault
        is_unsourced = (
            new_figures(sentence, text)
            or new_names(sentence, f"{self.debate}\n{text}")
            or len(set(search_terms(sentence)) - source.terms) > MOST_NEW_TERMS
            or self.support.chance(source.text, sentence) < LEAST_SUPPORT
        )
        return "unsourced" if is_unsourced else ""

    def _wording(self, sentence: str) -> str:
        if not has_stop(sentence) or _ASIDE.search(sentence):
            return "broken"
        return "" if self.edits.allows(tokenized(sentence)) else "banned"

    def side(self, sentence: str) -> str:
        """To back the opinion and to deny the counter-claim count alike, as either reading can err.

        The last turn is often unclear alone, so it counts only where the opinion cannot.
        """
        (on_opinion,) = self.stance.judge([Pair(self.points.whole, sentence)])
        if self.points.latest and on_opinion.label == "neutral":
            (on_opinion,) = self.stance.judge([Pair(self.points.latest, sentence)])
        on_counter = self.stance.judge([Pair(self.counter, sentence)] if self.counter else [])
        agreement = fmean([on_opinion.supports, *(stance.opposes for stance in on_counter)])
        is_settled = self.counter and not self.points.latest
        most = MOST_SETTLED_AGREEMENT if is_settled else MOST_AGREEMENT
        return "side" if agreement > most or on_opinion.supports > MOST_BACKING else ""


def _repeats(sentence: str, said: Sequence[str], claim: str) -> bool:
    """Any sentence may have the claim's words, so they do not count."""
    subject = search_terms(claim)
    own, *others = (frozenset(search_terms(t)).difference(subject) for t in (sentence, *said))
    return sentence.lower() in map(str.lower, said) or any(
        min(len(own), len(terms)) >= MIN_TERMS and is_near_copy(own, terms) for terms in others
    )
