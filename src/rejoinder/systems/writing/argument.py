"""An argument as it is written: its sentences so far, and the ways to add one."""

from collections.abc import Sequence

from rejoinder.records import Passage, Reply, Sentence, SentenceKind, cited
from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.writing.chat import Chat, prompt
from rejoinder.systems.writing.check import Check
from rejoinder.text.tokens import holds, tokenized


class Argument:
    """A method that adds a sentence returns it, or "" if none passed the check."""

    def __init__(self, chat: Chat, check: Check, earlier: Sequence[str]) -> None:
        """`earlier` are this side's sentences in the debate so far."""
        self._chat, self._check, self._earlier = chat, check, earlier
        self._sources: list[Passage] = []
        self.sentences: list[Sentence] = []
        self.plan: list[str] = []

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def reason(self, request: str, style: str, source: str = "", holding: str = "") -> str:
        """`source` is the evidence that will follow, and `holding` a pinned phrase."""

        def fault(sentence: str) -> str:
            if holding and not holds(tokenized(sentence), holding):
                return "unpinned"
            return self._check.reasoning(sentence, self._said, source)

        return self._add(self._chat.sentence(request, fault), style, "reasoning")

    def state(self, point: str) -> str:
        """A point that is already worded stands as it is, if it can."""
        request = prompt("point", point=point)
        if self._check.reasoning(point, self._said):
            return self.reason(request, "claim")
        self._chat.record(request, point)
        return self._add(point, "claim", "reasoning")

    def report(self, request: str, source: Candidate) -> str:
        """The evidence in the model's words, or else in its own."""
        written = self._chat.sentence(request, lambda s: self._check.supported(s, source), tries=1)
        if not written:
            self._chat.record(request, written := source.text)
        kind: SentenceKind = "quote" if written in source.text else "supported"
        return self._add(written, "premise", kind, source.passage)

    def reply(self, system: str, *notes: str) -> Reply:
        evidence = cited((passage, ()) for passage in self._sources)
        sentences, plan = tuple(self.sentences), tuple(self.plan)
        return Reply(system, self.text, sentences, evidence, notes=notes, plan=plan)

    @property
    def _said(self) -> list[str]:
        return [*self._earlier, *(s.text for s in self.sentences if s.kind == "reasoning")]

    def _add(self, text: str, style: str, kind: SentenceKind, *sources: Passage) -> str:
        if text:
            pins = tuple(pin for pin in self._check.edits.pinned if holds(tokenized(text), pin))
            ids = tuple(source.passage_id for source in sources)
            self.sentences.append(Sentence(text, style, pins, ids, kind))
            self._sources += sources
        return text
