"""An argument as it is written: its sentences so far, and the ways to add one."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rejoinder.records import Passage, Reply, Sentence, cited
from rejoinder.systems.writing.chat import Chat, prompt, prompts
from rejoinder.systems.writing.check import Check
from rejoinder.systems.writing.facts import after_so, new_names
from rejoinder.systems.writing.premises import Premise
from rejoinder.text.prose import prose_sentences
from rejoinder.text.terms import holds_any_form
from rejoinder.text.tokens import tokenized

BARE_WORDS = 16  # a shorter point seldom holds its own reason

_SITE = re.compile(r"https?://(?:www\d?\.)?([\w.-]+)(?:[:/?#]|$)")


class Argument:
    def __init__(self, chat: Chat, check: Check, earlier: Sequence[str]) -> None:
        """`earlier` are this side's sentences in the debate so far."""
        self.chat, self.check = chat, check
        self._said = list(earlier)
        self._sources: list[Passage] = []
        self.sentences: list[Sentence] = []
        self.plan: list[str] = []

    @property
    def text(self) -> str:
        return " ".join(sentence.spoken for sentence in self.sentences)

    def take_side(self, counter: str) -> None:
        self.check = replace(self.check, counter=counter)
        self._said += filter(None, [counter])

    def holds(self, phrase: str) -> bool:
        return any(holds_any_form(tokenized(s.text), phrase) for s in self.sentences)

    def written(self, request: str, holding: str = "", tries: int = 2) -> str:
        """Reasoning that has passed the check, or else "". `holding` is a pinned phrase."""

        def fault(sentence: str) -> str:
            if holding and not holds_any_form(tokenized(sentence), holding):
                return "unpinned"
            return self.check.reasoning(sentence, self._said)

        self._said += filter(None, [sentence := self.chat.sentence(request, fault, tries)])
        return sentence

    def passed(self, line: str, is_users: bool) -> str:
        """A line of a plan up to its first faulty sentence. If that leaves nothing, a new one.

        If it leaves a bare assertion, the model is asked why.
        """
        kept: list[str] = []
        fault = ""
        for sentence in prose_sentences(line):
            if fault := self.check.reasoning(sentence, self._said):
                if kept or fault == "repeated":
                    break
                return self._redone(line if is_users else sentence, fault, is_users)
            kept.append(sentence)
        self._said += kept
        if fault and kept and not is_users and len(" ".join(kept).split()) < BARE_WORDS:
            kept += filter(None, [self.written(prompt("why", point=kept[0]), tries=1)])
        return " ".join(kept)

    def reason(self, request: str, style: str, holding: str = "") -> str:
        return self.add(self.written(request, holding), style)

    def position(self, request: str, tries: int) -> str:
        """As `written`, for a counter-claim or a conclusion, which may have been said before.

        It ends at a semicolon, after which a small model is apt to undo it.
        """

        def tidy(sentence: str) -> str:
            return after_so(re.sub(";.*", ".", sentence), self.check.debate)

        sentence = tidy(
            self.chat.sentence(request, lambda s: self.check.reasoning(tidy(s), ()), tries)
        )
        self._said += filter(None, [sentence])
        return sentence

    def cite(self, premise: Premise) -> None:
        leads, name = prompts()["leads"], _named(premise.source)
        lead = leads[sum(bool(s.lead) for s in self.sentences) % len(leads)].format(source=name)
        is_led = premise.kind == "quote" and self.check.edits.allows(tokenized(lead))
        ids = (premise.source.passage_id,)
        self._append(Sentence(premise.text, "premise", (), ids, premise.kind, lead * is_led))
        self._sources.append(premise.source)

    def add(self, text: str, style: str) -> str:
        if text:
            self._append(Sentence(text, style))
        return text

    def reply(self, system: str, *notes: str) -> Reply:
        evidence = cited((passage, ()) for passage in self._sources)
        sentences, plan = tuple(self.sentences), tuple(self.plan)
        return Reply(system, self.text, sentences, evidence, notes=notes, plan=plan)

    def _redone(self, line: str, fault: str, is_users: bool) -> str:
        """A user's line is reworded, as is one whose names can be left out.

        Any other is replaced, since the model would repeat the fault.
        """
        names = new_names(line, self.check.debate) if fault == "unsourced" else []
        request = prompt("point", point=line) if is_users or names else prompt("another")
        avoid = [prompt("avoid", phrases=", ".join(names))] if names else []
        return self.written(" ".join([request, self.chat.advice(fault), *avoid]), tries=1)

    def _append(self, sentence: Sentence) -> None:
        tokens = tokenized(sentence.text)
        pins = tuple(pin for pin in self.check.edits.pinned if holds_any_form(tokens, pin))
        self.sentences.append(replace(sentence, phrases=pins))


def _named(source: Passage) -> str:
    """The site where there is one, since a document's outlet may be any label at all."""
    if site := _SITE.match(source.url):
        return f"an article on {site[1]}"
    return f"\u201c{source.title}\u201d" if source.title else "one document"
