"""Samples with their histories taken away or exchanged, to check that a model uses them."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Generic, TypedDict, TypeVar

from rejoinder.errors import UserError
from rejoinder.store.ids import text_id
from rejoinder.store.rows import ExampleRow, TurnTokens

COLUMNS = ("thread_id", "context_id", "history")

T = TypeVar("T")  # a turn, as text or as tokens


class HistoryRow(TypedDict, Generic[T]):
    thread_id: str
    context_id: str
    history: list[T]


def swapped_histories(rows: Iterable[HistoryRow[T]]) -> dict[str, list[T]]:
    """Another thread's history for each context that has one, whatever the order of the rows.

    Contexts are sorted by their number of turns and then by a hash, and each takes the next from
    another thread. Nearly all so keep their number of turns, and only the content changes.
    """
    contexts = {row["context_id"]: row for row in rows if row["history"]}
    order = sorted(contexts.values(), key=lambda r: (len(r["history"]), text_id(r["context_id"])))
    if len({row["thread_id"] for row in order}) == 1:
        raise UserError(
            "Only one test thread has a history, so there is none to swap it with. "
            "Give more debates, or raise samples.test_share."
        )
    swapped = {}
    for at, row in enumerate(order):
        others = map(order.__getitem__, chain(range(at + 1, len(order)), reversed(range(at))))
        donor = next(other for other in others if other["thread_id"] != row["thread_id"])
        swapped[row["context_id"]] = donor["history"]
    return swapped


def with_history(row: ExampleRow, histories: Mapping[str, list[TurnTokens]]) -> ExampleRow:
    """Its context's entry in place of its own history, or none."""
    return {**row, "history": histories.get(row["context_id"], [])}
