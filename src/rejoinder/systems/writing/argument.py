"""An argument as it is written: its sentences so far, and the ways to add one."""

import re
from collections.abc import Sequence

from rejoinder.records import Passage, Reply, Sentence, SentenceKind, cited
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.writing.chat import Chat, prompt
from rejoinder.systems.writing.check import Check
from rejoinder.text.terms import holds_any_form
from rejoinder.text.tokens import tokenized

QUOTED_WORDS = 36  # a statement of no more is quoted as it is, which is safest and costs no time
LONGEST_QUOTE = 48  # words

_JOINED_ON = re.compile(r"(?:And|But|Yet|So|Still|However|Also|Indeed|Nevertheless|Meanwhile)\b")


class Argument:
    def __init__(self, chat: Chat, check: Check, earlier: Sequence[str]) -> None:
        """`earlier` are this side's sentences in the debate so far."""
        self.chat, self._check = chat, check
        self._said = list(earlier)
        self._sources: list[Passage] = []
        self.sentences: list[Sentence] = []
        self.plan: list[str] = []

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def holds(self, phrase: str) -> bool:
        return holds_any_form(tokenized(self.text), phrase)

    def written(self, request: str, holding: str = "", tries: int = 2) -> str:
        """Reasoning that has passed the check, or else "". `holding` is a pinned phrase."""

        def fault(sentence: str) -> str:
            if holding and not holds_any_form(tokenized(sentence), holding):
                return "unpinned"
            return self._check.reasoning(sentence, self._said)

        self._said += filter(None, [sentence := self.chat.sentence(request, fault, tries)])
        return sentence

    def passed(self, line: str) -> str:
        """A line of a plan as it stands if it passes the check, or else rewritten, or else ""."""
        if fault := self._check.reasoning(line, self._said):
            request = f"{prompt('point', point=line)} {self.chat.advice(fault)}"
            return "" if fault == "repeated" else self.written(request, tries=1)
        self._said.append(line)
        return line

    def reason(self, request: str, style: str, holding: str = "") -> str:
        return self.add(self.written(request, holding), style)

    def position(self, request: str, tries: int) -> str:
        """As `written`, for a counter-claim or a conclusion, which may have been said before."""
        sentence = self.chat.sentence(request, lambda s: self._check.reasoning(s, ()), tries)
        self._said += filter(None, [sentence])
        return sentence

    def conclude(self) -> None:
        self.add(self.position(prompt("closing"), tries=1), "claim")

    def report(self, source: Candidate) -> None:
        """The evidence in the model's words, where it needs them and they pass, or else quoted.

        Plainer words can show that it was on the wrong side after all. It is then left out.
        """
        words, faults = len(source.text.split()), [""]

        def fault(sentence: str) -> str:
            faults.append(self._check.supported(sentence, source))
            return faults[-1]

        text = ""
        if words > QUOTED_WORDS or _JOINED_ON.match(source.text):
            text = self.chat.sentence(prompt("report", source=source.text), fault, tries=1)
        if not text and faults[-1] != "side" and words <= LONGEST_QUOTE:
            text = source.text
        self.add(text, "premise", "quote" if text in source.text else "supported", source.passage)

    def add(
        self, text: str, style: str, kind: SentenceKind = "reasoning", *sources: Passage
    ) -> str:
        if text:
            pins = tuple(
                pin for pin in self._check.edits.pinned if holds_any_form(tokenized(text), pin)
            )
            ids = tuple(source.passage_id for source in sources)
            self.sentences.append(Sentence(text, style, pins, ids, kind))
            self._sources += sources
        return text

    def reply(self, system: str, *notes: str) -> Reply:
        evidence = cited((passage, ()) for passage in self._sources)
        sentences, plan = tuple(self.sentences), tuple(self.plan)
        return Reply(system, self.text, sentences, evidence, notes=notes, plan=plan)
