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
