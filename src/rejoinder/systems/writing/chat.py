"""One reply's chat with the language model."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, partial
from textwrap import shorten
from typing import Any

from rejoinder.config.files import CONF, read_toml
from rejoinder.corpus.points import Points, points_of
from rejoinder.models.language import LanguageModel, Message
from rejoinder.records import Debate
from rejoinder.systems.writing.answers import POINT_SENTENCES, has_points, has_sentence, items
from rejoinder.systems.writing.position import is_demand
from rejoinder.text.sentences import split_sentences

PROMPTS = CONF / "writer.toml"
SENTENCE_TOKENS = 80
POINT_TOKENS = 90
SHOWN_CHARACTERS = 600  # of the opinion and of a turn, since a CPU reads slowly


@cache
def prompts() -> dict[str, Any]:
    return read_toml(PROMPTS)


def prompt(name: str, **texts: str) -> str:
    """A text can open no control token, since its own angle brackets are replaced."""
    plain = {key: text.replace("<", "\u2039").replace(">", "\u203a") for key, text in texts.items()}
    return str(prompts()[name]).format(**plain).strip()


def answering(debate: Debate) -> str:
    """The request to answer the last turn, or "" if that makes no point of the opponent's."""
    if not points_of(debate).latest:
        return ""
    return prompt("rebut", turn=_shortened(debate.history[-1].text))


def opening(claim: str) -> str:
    """The request for the counter-claim."""
    return prompt("counter_demand" if is_demand(claim) else "counter")


def going_on(debate: Debate) -> str:
    """The request for the next turn, or "" if the debate has only just opened."""
    said = [turn.text for turn in debate.history if turn.speaker == "other"]
    return answering(debate) or (prompt("more", turn=_shortened(said[-1])) if said else "")


def as_chat(debate: Debate, reply: str) -> list[Message]:
    """The chat in which a model would have written a person's reply, for it to learn from."""
    chat = [Message(role="system", content=prompt("system"))]
    request = f"{_setting(debate, ())}\n{answering(debate) or opening(points_of(debate).claim)}"
    for sentence in split_sentences(reply):
        chat += [Message(role="user", content=request), Message(role="assistant", content=sentence)]
        request = prompts()["styles"]["claim"]
    return chat


class Chat:
    def __init__(self, model: LanguageModel, debate: Debate, banned: Sequence[str]) -> None:
        self._model, self._setting = model, _setting(debate, banned)
        self._messages = [Message(role="system", content=prompt("system"))]
        model.forget()

    def apart(self) -> "Chat":
        """A chat in which the model has taken no side, and so does not attack a source."""
        other = copy(self)
        other._messages = [Message(role="system", content=prompt("editor"))]
        other._setting = ""
        return other

    def sentence(self, request: str, fault: Callable[[str], str], tries: int = 2) -> str:
        """The first sentence that has no fault, or else "".

        A faulty one is forgotten, and the request is made again with advice. Told of its mistake,
        a model would apologise.
        """
        for _ in range(tries):
            made = self._model.answer(self._asking(request), SENTENCE_TOKENS, has_sentence)
            sentence = next((item[0] for item in items(made)), "")
            if not (found := fault(sentence)):
                self.record(request, sentence)
                return sentence
            request = f"{request} {self.advice(found)}"
        return ""

    def points(self, points: Points, count: int, is_later: bool) -> list[str]:
        """The other side's arguments, unchecked. The first answer the opinion's own reasons."""
        ordinals = " ".join(f'"{word}"' for word in prompts()["ordinals"][:count])
        aims = prompt("aims") if points.reasons else ""
        request = prompt("points", count=str(count), ordinals=ordinals, aims=aims)
        if is_later:  # a later turn keeps to the one point that it opened with
            request, count = prompt("further"), 1
        made = self._model.answer(
            self._asking(request), count * POINT_TOKENS, partial(has_points, count)
        )
        self.record(request, made)
        return [" ".join(item[:POINT_SENTENCES]) for item in items(made)[:count]]

    def advice(self, fault: str) -> str:
        return str(prompts()["again"][fault])

    def record(self, request: str, answer: str) -> None:
        """The model will take the answer for its own."""
        self._messages = [*self._asking(request), Message(role="assistant", content=answer)]

    def _asking(self, request: str) -> list[Message]:
        content = request if len(self._messages) > 1 else f"{self._setting}\n{request}".strip()
        return [*self._messages, Message(role="user", content=content)]


def _setting(debate: Debate, banned: Sequence[str]) -> str:
    """What leads the first request. A long post is given as its claim and reasons."""
    opinion = debate.opinion
    if len(opinion) > SHOWN_CHARACTERS:
        points = points_of(debate)
        opinion = " ".join([points.claim, *points.reasons])
    lines = [prompt("opinion", opinion=_shortened(opinion))]
    if banned:
        lines.append(prompt("avoid", phrases=_shortened(", ".join(banned))))
    return "\n".join(lines)


def _shortened(text: str) -> str:
    return shorten(text, SHOWN_CHARACTERS, placeholder=" ...")
