"""Language models that follow instructions, on this machine or behind a server."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Protocol, TypedDict


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


IsDone = Callable[[str], bool]  # of the answer so far


class LanguageModel(Protocol):
    def answer(self, chat: Sequence[Message], max_tokens: int, is_done: IsDone) -> str:
        """The likeliest next message. A model may stop early, once `is_done` says so."""

    def forget(self) -> None:
        """Starts afresh, so that no answer depends on what was asked before."""


def as_plain_text(chat: Sequence[Message], control_tokens: Iterable[str]) -> list[Message]:
    """With the model's control tokens broken up, so that no text can pose as another speaker."""
    plain = [message.copy() for message in chat]
    for token in control_tokens:
        for message in plain:
            message["content"] = message["content"].replace(token, f"{token[0]} {token[1:]}")
    return plain
