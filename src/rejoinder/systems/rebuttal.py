"""The system `rebuttal`."""

from dataclasses import replace
from textwrap import shorten

from rejoinder.corpus.points import Points, points_of
from rejoinder.progress import warn
from rejoinder.records import Reply
from rejoinder.systems.evidence.choice import SURE, allowed, best_by_point
from rejoinder.systems.evidence.finder import EvidenceFinder, Finding
from rejoinder.systems.quoting import Quote, QuotingSystem
from rejoinder.systems.system import NO_EVIDENCE, DeclinedError, Request, Resources
from rejoinder.text.tokens import tokenized

NOTHING_AGAINST = (
    "No evidence was found against {claim}. Nothing in the documents that bears on it{left} was "
    "judged to take the other side. `rejoinder index` adds documents."
)
SHOWN_POINT = 200  # characters

_UNCHOSEN = ("", "cross-encoder/nli-MiniLM2-L6-H768")  # the first release's roots saved this


class Rebuttal(QuotingSystem):
    """The statements that a stance model judges to go against the opinion's points, quoted."""

    version = 4
    sections = ("rebuttal", "stance")
    pretrained_models = ("rebuttal.reranker", "stance.model", "stance.screener")
    rank = 10

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        if self.settings.rebuttal.entailment not in _UNCHOSEN:
            warn("rebuttal.entailment has no effect. stance.model now does its job.")
        self._finder = EvidenceFinder(self.settings, resources.model_device)

    def reply(self, request: Request) -> Reply:
        points = points_of(request.debate)
        found = self._finder.find(self.retriever, points, ["against"], allowed(request))
        if not found.searched:
            raise DeclinedError(NO_EVIDENCE, "no_evidence")
        chosen = best_by_point(points, found.sides["against"], self.settings.rebuttal.sentences)
        if not chosen:
            is_limited = request.edits.banned or request.debate.history
            left = ", and is neither banned nor already said," if is_limited else ""
            message = NOTHING_AGAINST.format(claim=_shown(points.claim), left=left)
            raise DeclinedError(message, "nothing_against")
        quotes = [
            Quote(one.passage, one.text, tokenized(one.text))
            for one in (finding.candidate for finding in chosen)
        ]
        reply = self.quoted(quotes, found.searched, request.edits)
        return replace(reply, notes=_notes(points, chosen, len(reply.sentences)))


def _notes(points: Points, chosen: list[Finding], sentences: int) -> tuple[str, ...]:
    """They say only what a model judged, so nothing of the side of a pinned sentence."""
    numbers: dict[str, list[int]] = {}
    for number, finding in enumerate(chosen, start=1):
        numbers.setdefault(finding.point, []).append(number)
    notes = [
        f"A model judged {_named(own)} to go against {_shown(point)}."
        for point, own in numbers.items()
    ]
    if chosen[0].confidence < SURE:
        notes.append(f"It was only {chosen[0].confidence:.0%} sure, so read the source.")
    if points.latest and points.latest not in numbers:
        notes.append(f"Nothing was found against the last turn's {_shown(points.latest)}.")
    if pinned := list(range(len(chosen) + 1, sentences + 1)):
        notes.append(f"Pins added {_named(pinned)}, which no model judged.")
    return tuple(notes)


def _named(numbers: list[int]) -> str:
    *others, last = numbers
    return f"quotes {', '.join(map(str, others))} and {last}" if others else f"quote {last}"


def _shown(point: str) -> str:
    return '"' + shorten(point, SHOWN_POINT, placeholder=" ...").removesuffix(".") + '"'
