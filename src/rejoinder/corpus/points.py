"""What a reply must answer: an opinion's claim, its reasons, and the last turn's point."""

import re
from dataclasses import dataclass

from rejoinder.corpus.claims import plain_claim
from rejoinder.records import Debate
from rejoinder.text.claims import claim_scores
from rejoinder.text.content import stem_set
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import tokenized

MAX_REASONS = 3
MIN_WORDS = 3  # content words, for a clause to be a point of its own
MAX_WORDS = 60  # of any kind; the stance model reads no more than this of a claim

_BECAUSE = re.compile(
    r",? because(?! of\b) |, (?:since|as|for) (?=(?:it|they|the|that)\b)|; ", re.I
)
_CONCEDING = re.compile(
    r"(?:ok(?:ay)?|fine|sure|yes|yeah|true|granted|admittedly|agreed|fair (?:enough|point)"
    r"|good point|point taken|maybe|perhaps|i (?:do )?(?:agree|admit|accept|concede|grant|know)"
    r"|i'll (?:admit|concede|grant|give you)|you(?:'re| are| may be| might be) right"
    r"|of course|you have a point|(?:it|that)(?:'s| is| may be| might be) true)\b",
    re.IGNORECASE,
)
_CONCEDING_CLAUSE = re.compile(
    r"(?:(?:al)?though|even (?:if|though|so)|while|despite)\b[^,]*, ", re.I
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

    def in_context(self, point: str) -> str:
        """A reason often leaves its subject to the claim."""
        return point if point == self.claim else f"{self.claim} {point}"


def points_of(debate: Debate) -> Points:
    claim, *reasons = _assertions(debate.opinion) or [" ".join(debate.opinion.split()[:MAX_WORDS])]
    turns = [turn.text for turn in debate.history[-1:] if turn.speaker == "author"]
    latest = next((point for text in turns for point in _assertions(text) if _is_point(point)), "")
    return Points(claim, tuple(filter(_is_point, reasons))[:MAX_REASONS], latest)


def _assertions(text: str) -> list[str]:
    """The clauses that the writer stands behind, the main claim first."""
    sentences = split_sentences(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if not (asserted := list(filter(None, map(_without_concession, sentences)))):
        return []
    scores = claim_scores(list(map(tokenized, asserted)))
    best, *others = sorted(range(len(asserted)), key=lambda place: -scores[place])
    # In a line or two the claim comes first, even where the sentence after it has more cues.
    if len(asserted) == 2 and scores[0] > scores[1] - 1.5:
        best, others = 0, [1]
    kept = [best, *(place for place in others if not asserted[place].endswith("?"))]
    clauses = (clause for place in kept for clause in _clauses(asserted[place]))
    return list(dict.fromkeys(" ".join(plain_claim(c).split()[:MAX_WORDS]) for c in clauses))


def _without_concession(sentence: str) -> str:
    """Of "Fine, rents fell, but supply dried up", only the second half is the writer's point."""
    if clause := _CONCEDING_CLAUSE.match(sentence):
        return sentence[clause.end() :]
    turn = _TURNING.search(sentence)
    if _CONCEDING.match(sentence) or re.match(r"[^,]* (?:may|might) [^,]*, but ", sentence):
        return sentence[turn.end() :] if turn else ""
    return sentence[turn.end() :] if turn and not turn.start() else sentence


def _clauses(sentence: str) -> list[str]:
    """A claim and the reason that the same sentence gives for it."""
    parts = _BECAUSE.split(sentence, maxsplit=1)
    return parts if all(len(part.split()) >= MIN_WORDS for part in parts) else [sentence]


def _is_point(clause: str) -> bool:
    return len(stem_set(tokenized(clause))) >= MIN_WORDS
