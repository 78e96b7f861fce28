"""Evidence made ready for an argument: checked for its side, then quoted or shortened."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from rejoinder.records import Passage, SentenceKind
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.writing.chat import Chat, prompt
from rejoinder.systems.writing.check import Check

SPARE_READINGS = 1  # of statements, beyond the number that is wanted
QUOTED_WORDS = 50  # a statement of no more is quoted as it is, which is safest and costs no time


class Premise(NamedTuple):
    text: str
    kind: SentenceKind
    source: Passage


def premises(
    chat: Chat, check: Check, candidates: Iterable[Candidate], most: int
) -> dict[Candidate, Premise]:
    """Of the first that pass."""
    read = islice(candidates, most + SPARE_READINGS)
    passed = ((one, made) for one in read if (made := _premise(chat.apart(), check, one)))
    return dict(islice(passed, most))


def _premise(chat: Chat, check: Check, source: Candidate) -> Premise | None:
    """Plainer words can show that it was on the wrong side after all. It is then left out."""
    if check.side(source.text):
        return None
    words, faults = len(source.text.split()), [""]

    def fault(sentence: str) -> str:
        faults.append(check.supported(sentence, source))
        return faults[-1]

    request = prompt("report", source=source.text)
    text = chat.sentence(request, fault, tries=1) if words > QUOTED_WORDS else ""
    if not text and faults[-1] != "side":
        text = source.text
    kind: SentenceKind = "quote" if text in source.text else "supported"
    return Premise(text, kind, source.passage) if text else None
