"""Which blocks of a web page are its article.

trafilatura chooses, but the text is always that of whole blocks. Its own output can lack an inline
element or a short list item, and a sentence with a word missing is a misquotation.
"""

import re
from collections.abc import Sequence

import trafilatura
from lxml.html import HtmlElement

from rejoinder.sources.formats.markup import HEADINGS, Block, blocks
from rejoinder.text.prose import has_stop
from rejoinder.text.wrapping import WRAPPED_LINE

RUN_WORDS = 4
SHORT_PAGE = 1000  # characters
PROSE_WORDS = 25  # a block this long is prose even with no stop at its end

_WORD = re.compile(r"\w+")


def article_blocks(root: HtmlElement) -> list[Block]:
    """`root` is changed."""
    for aside in list(root.iter("aside")):
        aside.drop_tree()
    found = [block for block in blocks(root) if block.tag != "h1"]
    for line_break in root.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    main = trafilatura.extract(root, fast=True, include_comments=False) or ""
    lines = {_words(line) for line in main.split("\n")}
    # trafilatura breaks a very short page at every inline element.
    letters = "".join(_words(main)) if len(main) < SHORT_PAGE else ""
    runs = set(_runs(_words(main)))
    chosen: list[Block] = []
    follows_chosen = False
    for block in found:
        words = _words(block.text)
        own = _runs(words)
        follows_chosen = (
            words in lines
            or (has_stop(block.text) and "".join(words) in letters)
            or 2 * sum(run in runs for run in own) > len(own)
            or (follows_chosen and block.tag == "li" and not block.is_link and _leads(chosen[-1]))
        )
        if follows_chosen:
            chosen.append(block)
    # In a page as short as a note, trafilatura may find nothing.
    return _trimmed(chosen) or _trimmed([block for block in found if not block.is_link])


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.replace("\u00ad", "")))


def _runs(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [words[start : start + RUN_WORDS] for start in range(len(words) - RUN_WORDS + 1)]


def _leads(block: Block) -> bool:
    return block.tag == "li" or block.text.endswith(":")


def _trimmed(chosen: Sequence[Block]) -> list[Block]:
    """Without the bylines before the prose and the labels after it, but with a closing list."""
    prose = [
        number
        for number, block in enumerate(chosen)
        if block.tag not in HEADINGS and _is_prose(block.text)
    ]
    if not prose:
        return []
    start, end = prose[0], prose[-1] + 1
    # Lines may each be a block, so the first sentence may begin in a block that has no stop.
    while start and (chosen[start - 1].tag in HEADINGS or _is_long(chosen[start - 1])):
        start -= 1
    while end < len(chosen) and chosen[end].tag == "li":
        end += 1
    return list(chosen[start:end])


def _is_prose(text: str) -> bool:
    return has_stop(text) or text.endswith(":") or text.count(" ") >= PROSE_WORDS


def _is_long(block: Block) -> bool:
    return block.tag == "li" or len(block.text) >= WRAPPED_LINE
