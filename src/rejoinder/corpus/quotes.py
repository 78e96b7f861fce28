"""The line of a debate that each paragraph of a comment answers."""

from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.store.rows import Comment, HistoryTurn

# So much of a quotation's start must be found. Its end is often cut, or joined to another line.
MATCHED_CHARACTERS = 40


class Answered(NamedTuple):
    line: HistoryTurn  # with the speaker who first said it
    directly: bool  # whether the paragraph is the first after the quotation


def answered_lines(comment: Comment, said: Sequence[HistoryTurn]) -> dict[int, Answered]:
    """By the paragraph's number: the last quotation before it, if that is from `said`.

    `said` is the post and the turns above the comment. Any other quotation is likely to be the
    writer's own evidence, which the next paragraph does not rebut.
    """
    quotes: dict[int, list[str]] = {}
    for place, quote in zip(comment["quote_places"] or (), comment["quotes"], strict=False):
        quotes.setdefault(place, []).append(quote)
    answered: dict[int, Answered] = {}
    line = None
    for number in range(comment["text"].count("\n\n") + 1):
        if number in quotes:
            line = _line(quotes[number], said)
        if line:
            answered[number] = Answered(line, number in quotes)
    return answered


def _line(quotes: Sequence[str], said: Sequence[HistoryTurn]) -> HistoryTurn | None:
    """Of several quoted paragraphs, those from the newest turn that holds any."""
    for turn in reversed(said):
        if own := [quote for quote in quotes if quote[:MATCHED_CHARACTERS] in turn["text"]]:
            return HistoryTurn(speaker=turn["speaker"], text="\n\n".join(own))
    return None
