"""The types of table rows that several packages read, so that mypy checks their keys."""

from typing import TypedDict


class HistoryTurn(TypedDict):
    speaker: int  # AUTHOR or OTHER
    text: str


class SampleText(TypedDict):
    """The columns of `samples` that a person reads."""

    sample_id: str
    title: str
    post: str
    history: list[HistoryTurn]
    target: str


class Sample(SampleText):
    """A row of `samples`, with the `query_source` of its row of `retrieve`."""

    thread_id: str
    context_id: str
    split: str
    query_source: str
    depth: int


class Tokens(TypedDict):
    """A passage or a phrase in an example."""

    passage_id: str
    tokens: str


class PassagePhrases(Tokens):
    """The columns of `phrases` that an example is made from."""

    phrases: list[str]


class TurnTokens(TypedDict):
    speaker: int
    tokens: str


class TargetSentence(TypedDict):
    tokens: str
    style: str
    selected: list[int]  # places in the bank


class ExampleInput(TypedDict):
    """The columns of `examples` that need no target."""

    post: str
    history: list[TurnTokens]
    passages: list[Tokens]
    bank: list[Tokens]


class NetworkRow(ExampleInput):
    """The columns of `examples` that a network can read. A row needs only its encoding's."""

    query_source: str
    sentences: list[TargetSentence]  # the target; or a plan with no words; or empty


class ExampleRow(NetworkRow):
    sample_id: str
    thread_id: str
    context_id: str
    split: str
    depth: int
