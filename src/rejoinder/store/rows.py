"""The types of table rows that several packages read, so that mypy checks their keys."""

from typing import NotRequired, TypedDict


class Comment(TypedDict):
    id: str
    parent_id: str
    text: str
    score: int | None
    delta: bool
    speaker: int  # AUTHOR or OTHER
    kind: str  # argument, deleted or notice
    quotes: list[str]
    quote_places: list[int] | None  # how many paragraphs of `text` precede each; None in old tables


class ClassifiedThread(TypedDict):
    """A row of `threads`, with the `in_domain` of its row of `domain`."""

    thread_id: str
    title: str
    post: str
    comments: list[Comment]  # parents first
    in_domain: bool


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


class SampleRow(SampleText):
    thread_id: str
    comment_id: str
    context_id: str
    split: str
    depth: int


class Sample(SampleRow):
    """A row of `samples`, with the `query_source` of its row of `retrieve`."""

    query_source: str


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
    wording: NotRequired[str | None]  # one of its own phrases, under examples.selection=closest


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
