"""Opinions from the terminal, and texts and citations to it."""

import sys
from textwrap import TextWrapper
from typing import TYPE_CHECKING

from rejoinder.errors import UserError
from rejoinder.text.cells import one_line

if TYPE_CHECKING:
    from rejoinder.reply import EvidenceItem, Passage

WIDTH = 100


def piped_opinion() -> str:
    from rejoinder.corpus.opinions import MAX_CHARACTERS

    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stdin:
            text = stdin.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise UserError("The opinion on stdin is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The opinion on stdin is past the limit of {MAX_CHARACTERS:,} characters.")
    return text


def citation(passage: "Passage | EvidenceItem") -> str:
    """All that the source states of itself. reply.js writes the same for the page."""
    title, page = passage.title and f'"{passage.title}"', passage.page and f"page {passage.page}"
    return ", ".join(
        filter(None, [passage.author, title, passage.outlet, passage.date, page or None])
    )


def show(text: str, lead: str = "") -> None:
    wrapper = TextWrapper(
        WIDTH, lead, " " * len(lead), break_on_hyphens=False, break_long_words=False
    )
    print(wrapper.fill(one_line(text)), flush=True)
