"""What a reply must answer: an opinion's claim, its reasons, and the last turn's point."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

from rejoinder.corpus.claims import plain_claim
from rejoinder.records import Debate
from rejoinder.text.claims import claim_scores
from rejoinder.text.content import stem_set
from rejoinder.text.prose import has_stop
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tagger import tag
from rejoinder.text.tokens import split_words, tokenized

MAX_REASONS = 3
MIN_WORDS = 3  # content words, for a clause to be a point of its own
WHOLE_WORDS = 40  # of a claim with its reasons, which leaves the stance model room for a text
MAX_WORDS = 60  # of any kind; the stance model reads no more than this of a claim

_FINITE = ("MD", "VBZ", "VBP", "VBD")
_BECAUSE = re.compile(
    r"(?<!just)(?<!only)(?<!not)(?<!simply),? because(?! of\b) "
    r"|, (?:since|as|for) (?=(?:it|they|the|that)\b)|; ",
    re.IGNORECASE,
)
_ADMITTING = re.compile(
    r"granted,|admittedly|fair (?:enough|point)|good point|point taken|you have a point"
    r"|i(?: do|'ll)? (?:admit|concede|grant|give you)\b|you(?:'re| are| may be| might be) right",
    re.IGNORECASE,
)
# These concede only where a "but" follows.
_ASSENTING = re.compile(
    r"(?:ok(?:ay)?|sure|yes|yeah|agreed|of course|maybe|perhaps|i (?:do )?(?:agree|accept|know)"
    r"|(?:it|that)(?:'s| is| may be| might be) true)\b|(?:fine|true),",
    re.IGNORECASE,
)
_HEDGING = re.compile(r"[^,]* (?:may|might) [^,]*, but ")
_CONCEDING_CLAUSE = re.compile(
    r"(?:(?:al)?though|even (?:if|though|so)|while(?! (?:in|on|at|\w+ing)\b)|despite)\b[^,]*, ",
    re.IGNORECASE,
)
_OTHERS_VIEW = re.compile(
    r"(?:some|many|most|other|critics|opponents|supporters|people|they)\b(?: \w+){0,2} "
    r"(?:say|argue|claim|think|believe|insist)s?\b",
    re.IGNORECASE,
)
_TURNING = re.compile(
    r"(?:^|[,;] | (?=but ))(?:but|yet|still|however|nevertheless),? (?:still, )?", re.I
)


@dataclass(frozen=True)
class Points:
    claim: str
    reasons: tuple[str, ...] = ()
    latest: str = ""  # the point of the last turn, if that is the author's and makes one

    @property
    def besides_claim(self) -> tuple[str, ...]:
        """What else a reply should answer. Once the debate has moved on, that is the last turn."""
        return tuple(p for p in ([self.latest] if self.latest else self.reasons) if p != self.claim)

    @property
    def whole(self) -> str:
        """The claim with the reasons that fit. A bare fact may not show which side it serves."""
        text = self.claim
        for reason in self.reasons:
            if len(f"{text} {reason}".split()) <= WHOLE_WORDS:
                text = f"{text if has_stop(text) else text + '.'} {reason}"
        return text

    def in_context(self, point: str) -> str:
        """A reason often leaves its subject to the claim."""
        return point if point == self.claim else f"{self.claim} {point}"


def points_of(debate: Debate) -> Points:
    stated = _assertions(debate.opinion, first_leads=_is_statement(debate.title))
    claim, *reasons = stated or [" ".join(debate.opinion.split()[:MAX_WORDS])]
    turns = [turn.text for turn in debate.history[-1:] if turn.speaker == "author"]
    latest = next((point for text in turns for point in _assertions(text) if _is_point(point)), "")
    return Points(claim, tuple(filter(_is_point, reasons))[:MAX_REASONS], latest)


def _is_statement(title: str) -> bool:
    words = split_words(plain_claim(title))
    return not title.endswith("?") and any(kind.startswith(_FINITE) for kind in tag(words))


def _assertions(text: str, first_leads: bool = False) -> list[str]:
    """The clauses that the writer stands behind, the main claim first."""
    sentences = split_sentences(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    own = [rest for pair in pairwise([*sentences, ""]) if (rest := _without_concession(*pair))]
    if not (asserted := [sentence for sentence in own if not _OTHERS_VIEW.match(sentence)] or own):
        return []
    scores = claim_scores(list(map(tokenized, asserted)))
    # In a line or two the claim comes first, even where the sentence after it has more cues.
    if first_leads or (len(asserted) == 2 and scores[0] > scores[1] - 1.5):
        scores[0] = math.inf
    best, *others = sorted(range(len(asserted)), key=lambda place: -scores[place])
    kept = [best, *(place for place in others if not asserted[place].endswith("?"))]
    clauses = (clause for place in kept for clause in _clauses(asserted[place]))
    return list(dict.fromkeys(" ".join(plain_claim(c).split()[:MAX_WORDS]) for c in clauses))


def _without_concession(sentence: str, following: str) -> str:
    """Of "Fine, rents fell, but supply dried up", only the second half is the writer's point."""
    if clause := _CONCEDING_CLAUSE.match(sentence):
        return sentence[clause.end() :]
    may_concede = _ADMITTING.match(sentence) or _ASSENTING.match(sentence)
    if turn := _TURNING.search(sentence):
        rest = sentence[turn.end() :]
        is_hedged = _HEDGING.match(sentence) and _is_point(rest)
        return rest if may_concede or is_hedged or not turn.start() else sentence
    is_turned = may_concede and _TURNING.match(following)
    return "" if is_turned or _ADMITTING.match(sentence) else sentence


def _clauses(sentence: str) -> list[str]:
    """A claim and the reason that the same sentence gives for it."""
    parts = _BECAUSE.split(sentence, maxsplit=1)
    return parts if all(len(part.split()) >= MIN_WORDS for part in parts) else [sentence]


def _is_point(clause: str) -> bool:
    return len(stem_set(tokenized(clause))) >= MIN_WORDS
