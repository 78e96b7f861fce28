"""The system `rebuttal`."""

from collections.abc import Callable
from dataclasses import replace
from textwrap import shorten

from rejoinder.corpus.points import Points, points_of
from rejoinder.records import Reply
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.evidence.finder import EvidenceFinder, Finding, is_near_copy
from rejoinder.systems.quoting import Quote, QuotingSystem, quotable
from rejoinder.systems.system import NO_EVIDENCE, DeclinedError, Request, Resources
from rejoinder.text.sentences import split_sentences
from rejoinder.text.terms import search_terms
from rejoinder.text.tokens import tokenized

NOTHING_AGAINST = (
    "No evidence was found against {claim}. Nothing in the documents that bears on it{left} was "
    "judged to take the other side. `rejoinder index` adds documents."
)
SHOWN_POINT = 200  # characters
MIN_TERMS = 5  # a shorter sentence of the debate is too like any other to rule a quote out


class Rebuttal(QuotingSystem):
    """The statements that a stance model judges to go against the opinion's points, quoted."""

    version = 3
    sections = ("rebuttal", "stance")
    pretrained_models = ("rebuttal.reranker", "stance.model")
    rank = 10

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        # Networks are served on the CPU, but these models gain from any GPU.
        device = self.settings.run.device if resources.device == "cpu" else resources.device
        self._finder = EvidenceFinder(self.settings, device)

    def reply(self, request: Request) -> Reply:
        points = points_of(request.debate)
        found = self._finder.find(self.retriever, points, ["against"], _allowed(request))
        if not found.searched:
            raise DeclinedError(NO_EVIDENCE, "no_evidence")
        if not (
            chosen := _chosen(points, found.sides["against"], self.settings.rebuttal.sentences)
        ):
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


def _allowed(request: Request) -> Callable[[Candidate], bool]:
    allows = quotable(request)
    sentences = (s for turn in request.debate.history for s in split_sentences(turn.text))
    said = [t for t in map(frozenset, map(search_terms, sentences)) if len(t) >= MIN_TERMS]
    return lambda candidate: (
        allows(tokenized(candidate.text))
        and not any(is_near_copy(candidate.terms, terms) for terms in said)
    )


def _chosen(points: Points, findings: list[Finding], most: int) -> list[Finding]:
    """The best for each point and then the best of the rest, in the order of the points.

    Where the last turn can be answered, the reply keeps to that.
    """
    findings = [f for f in findings if f.point == points.latest] or findings
    order = [points.latest, points.claim, *points.reasons]
    firsts = {finding.point: finding for finding in reversed(findings)}
    ranked = sorted(findings, key=lambda finding: finding is not firsts[finding.point])
    return sorted(ranked[:most], key=lambda finding: order.index(finding.point))


def _notes(points: Points, chosen: list[Finding], sentences: int) -> tuple[str, ...]:
    """They say only what a model judged, so nothing of the side of a pinned sentence."""
    numbers: dict[str, list[int]] = {}
    for number, finding in enumerate(chosen, start=1):
        numbers.setdefault(finding.point, []).append(number)
    notes = [
        f"A model judged {_named(own)} to go against {_shown(point)}."
        for point, own in numbers.items()
    ]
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
