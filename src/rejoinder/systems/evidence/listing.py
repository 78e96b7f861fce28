"""The evidence on both sides of an opinion, as people and programs get it."""

from dataclasses import dataclass

from rejoinder.corpus.points import Points
from rejoinder.systems.evidence.choice import surest
from rejoinder.systems.evidence.finder import Finding, Findings

LIKELY = 0.5
MAX_ITEMS = 10  # on each side
NOTE = "A model judged each side, with the confidence shown. Read a source before you cite it."


@dataclass(frozen=True)
class EvidenceItem:
    """A statement, word for word, with its citation. What the source does not state is None."""

    text: str
    point: str  # the opinion's claim or reason that it bears on
    confidence: float  # that it takes its side, from 0 to 1
    passage_id: str
    url: str
    title: str | None
    author: str | None
    outlet: str | None
    date: str | None
    page: int | None
    passage: str  # the text that it stands in


@dataclass(frozen=True)
class Evidence:
    """Each side is grouped by point, and within a point the best come first."""

    against: tuple[EvidenceItem, ...]
    supporting: tuple[EvidenceItem, ...]  # `for` in JSON
    notes: tuple[str, ...]


def listed(points: Points, found: Findings) -> Evidence:
    order = [points.latest, points.claim, *points.reasons]

    def items(findings: list[Finding]) -> tuple[EvidenceItem, ...]:
        best = surest(findings, LIKELY)[:MAX_ITEMS]
        return tuple(map(_item, sorted(best, key=lambda finding: order.index(finding.point))))

    return Evidence(items(found.sides["against"]), items(found.sides["for"]), (NOTE,))


def _item(finding: Finding) -> EvidenceItem:
    source = finding.candidate.passage
    return EvidenceItem(
        text=finding.candidate.text,
        point=finding.point,
        confidence=round(finding.confidence, 3),
        passage_id=source.passage_id,
        url=source.url,
        title=source.title,
        author=source.author,
        outlet=source.outlet,
        date=source.date,
        page=source.page,
        passage=source.text,
    )
