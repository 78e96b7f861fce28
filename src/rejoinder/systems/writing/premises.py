"""Evidence made ready for an argument: vetted by the language model, then quoted or shortened.

The stance models take about one statement in five for the other side's wrongly. The language model
is too slow to search with, but it catches most of those.
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from rejoinder.records import Passage, SentenceKind
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.writing.chat import Chat, prompt
from rejoinder.systems.writing.check import Check

SPARE_READINGS = 1  # of statements, beyond the number that is wanted
QUOTED_WORDS = 50  # a statement of no more is quoted as it is, which is safest and costs no time
LONGEST_QUOTE = 60  # words


class Premise(NamedTuple):
    text: str
    kind: SentenceKind
    source: Passage


class Vetting:
    """It reads no statement twice."""

    def __init__(self, chat: Chat, check: Check) -> None:
        self._chat, self._check = chat, check
        self._read: set[str] = set()

    def premises(self, candidates: Iterable[Candidate], most: int) -> dict[Candidate, Premise]:
        """Of the first that pass."""
        passed: dict[Candidate, Premise] = {}
        unread = (candidate for candidate in candidates if candidate.text not in self._read)
        for candidate in islice(unread, most + SPARE_READINGS):
            self._read.add(candidate.text)
            if premise := _premise(self._chat.apart(), self._check, candidate):
                passed[candidate] = premise
            if len(passed) == most:
                break
        return passed


def _premise(chat: Chat, check: Check, source: Candidate) -> Premise | None:
    """Plainer words can show that it was on the wrong side after all. It is then left out."""
    if chat.affirms(prompt("vet", source=source.text)):
        return None
    words, faults = len(source.text.split()), [""]

    def fault(sentence: str) -> str:
        faults.append(check.supported(sentence, source))
        return faults[-1]

    text = chat.sentence(prompt("report"), fault, tries=1) if words > QUOTED_WORDS else ""
    if not text and faults[-1] != "side" and words <= LONGEST_QUOTE:
        text = source.text
    kind: SentenceKind = "quote" if text in source.text else "supported"
    return Premise(text, kind, source.passage) if text else None
