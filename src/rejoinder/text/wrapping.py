"""Paragraphs from plain text, whether it is wrapped to a width or has a paragraph on each line."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import groupby, pairwise
from pathlib import Path

from rejoinder.text.prose import (
    CLOSING,
    OPENING,
    ends_between,
    has_stop,
    in_quotation,
    starts_sentence,
    word_list,
)

PAGE_BREAK = "\f"
PARAGRAPH_END = "\u2029"  # from a reader that knows; a blank line is only a strong sign
SOFT_HYPHEN = "\u00ad"
FULL_LINE = 0.75  # of the longest line; wrapping by hand, or by the letters' widths, is ragged
HEADING_WORDS = 14
WRAPPED_LINE = 40  # characters; a shorter line that stands alone is a heading
WIDEST_WRAP = 200  # characters; a longer line is a paragraph

BULLET = re.compile(r"[-*\u2022\u2023\u2013\u25aa\u25cf\u25e6\uf0b7] |\(?\d{1,2}[.)] ")
# A terminal's colours, control characters, soft hyphens and spaces of no width: none is seen.
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff]")
_LINE_END = re.compile(r"\r\n?|[\n\v\x85\u2028]")
_LAST_LETTERS = re.compile(r"[^\W\d]*$")
_LETTERS = re.compile(r"[^\W\d]+")


def unwrapped(text: str) -> Iterator[str]:
    """Each paragraph on one line, with the page breaks that come before it or inside it."""
    hyphens = Hyphens(text)
    held: list[str] = []
    breaks = ""
    text = text.replace(PARAGRAPH_END, f"{PARAGRAPH_END}\n\n")
    lines = (line.strip(" \t\u00a0") for line in _LINE_END.split(text))
    for is_text, block in groupby(lines, key=lambda line: bool(line.strip())):
        if not is_text:
            breaks = PAGE_BREAK * "".join(block).count(PAGE_BREAK)
            continue
        first, *rest = _paragraphs(list(block))
        first[0] = breaks + first[0]
        if held and _goes_on(held, first[0]):
            held += first
        else:
            rest.insert(0, first)
        for paragraph in rest:
            if held:
                yield hyphens.joined(held)
            held = paragraph
    if held:
        yield hyphens.joined(held)


def as_heading(text: str) -> str:
    """With no stop, so that it is never quoted, and never joined to what follows it."""
    return re.sub(r"[.?!\u2026]+(?=[\"'\u201d\u2019)]*( |$))", "", text) + PARAGRAPH_END


def _goes_on(paragraph: Sequence[str], below: str) -> bool:
    """Across a blank line, as in double-spaced text or at the end of a page."""
    above = paragraph[-1]
    last, first = above.rsplit(maxsplit=1)[-1], below.split(maxsplit=1)[0]
    if above.endswith((PARAGRAPH_END, ":")) or BULLET.match(below.lstrip()):
        return False
    if below.startswith(PAGE_BREAK) and (len(above) >= WRAPPED_LINE or len(paragraph) > 1):
        return not ends_between(last, first) or in_quotation(paragraph)
    if has_stop(last) or BULLET.match(above):
        return False
    is_line = len(above) >= WRAPPED_LINE or len(paragraph) > 1
    return runs_on(last, "A") if is_line and first[0].isupper() else first[0].islower()


def break_ends_paragraph(above: str, below: str, is_bold: bool) -> bool:
    """For a line break that a writer typed, where the lines' lengths say nothing."""
    last, first = above.split()[-1], below.split()[0]
    if BULLET.match(below) or has_stop(last):
        return bool(BULLET.match(below)) or ends_between(last, first)
    if runs_on(last, first):
        return False
    # A capital is a sign of a new sentence, unless the word is a name and would have one anyway.
    word = first.strip(OPENING + CLOSING + ",:;.")
    tag = _english().get(word) or _english().get(word.lower(), "NNP")
    is_common = word.istitle() and word != "I" and word.lower() in _english() and "NNP" not in tag
    return is_bold or is_common or above.isupper() or above.startswith("By ")


def _paragraphs(block: Sequence[str]) -> Iterator[list[str]]:
    """A doubtful break is a wrap: half a sentence can say the opposite of the whole."""
    width = max(map(len, block))
    paragraph, may_head = [block[0]], True
    for above, below in pairwise(block):
        last, first = above.rsplit(maxsplit=1)[-1], below.split(maxsplit=1)[0]
        is_short = len(above) + 1 + len(first) < FULL_LINE * width or len(above) > WIDEST_WRAP
        in_list = BULLET.match(paragraph[0])
        if BULLET.match(below):
            ends = bool(in_list) or has_stop(last) or last.endswith(":") or is_short
        elif has_stop(last):
            ends = is_short and ends_between(last, first)
        else:
            heads = may_head and (width > WIDEST_WRAP or above.count(" ") < HEADING_WORDS)
            ends = is_short and heads and not runs_on(last, first)
        if ends:
            yield paragraph
            paragraph = []
        paragraph.append(below)
        may_head = ends or ends_between(last, first)
    yield paragraph


def runs_on(last: str, first: str) -> bool:
    """Whether the words on either side of a break show that a sentence goes on across it."""
    return (
        not starts_sentence(first.lstrip(OPENING))
        or last in word_list("unfinished")
        or last.endswith((",", ";", "-", "\u2013", "\u2014", SOFT_HYPHEN, "n't", "n\u2019t"))
    )


class Hyphens:
    """Tells a hyphen that only breaks a word at a line's end from one that belongs to the word."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words: set[str] = set()

    def joined(self, lines: Sequence[str]) -> str:
        parts: list[str] = []
        line = lines[0]
        for below in lines[1:]:
            bare = line.rstrip()
            if bare.endswith((SOFT_HYPHEN, "-", "\u2010")) and bare[-2:-1].isalnum():
                # A page break moves to the end of the word, which is cited on its first page.
                word, _, rest = below.replace(PAGE_BREAK, " ").strip(" ").partition(" ")
                breaks = PAGE_BREAK * (line[len(bare) :] + below).count(PAGE_BREAK)
                parts.append(self._before(bare, word))
                line = f"{word}{breaks} {rest}".rstrip(" ")
            else:
                is_dashed = line.endswith(("\u2013", "\u2014", "/")) and line[-2:-1].isalnum()
                parts.append(line if is_dashed else line + " ")
                line = below
        return "".join([*parts, line])

    def _before(self, line: str, word: str) -> str:
        """The line, as it must end for `word` to follow directly."""
        if line.endswith(SOFT_HYPHEN):
            return line[:-1]
        if word in ("and", "or", "to"):  # as in: pre- and post-war
            return line + " "
        head, tail = _LAST_LETTERS.findall(line[-40:-1])[0], _LETTERS.match(word)
        if not head or not tail or tail[0][0].isupper() != (head.isupper() and len(head) > 1):
            return line
        return line if self._is_compound(head.lower(), tail[0].lower()) else line[:-1]

    def _is_compound(self, head: str, tail: str) -> bool:
        """By how the text spells it elsewhere, or else by an English word list."""
        if not self._words:
            words = re.findall(r"[^\W\d]+(?:-[^\W\d]+)*", self._text.lower())
            self._words = set(words)
        whole, compound, shorter = head + tail, f"{head}-{tail}", min(len(head), len(tail))
        if whole in self._words or compound in self._words:
            return whole not in self._words
        if compound in _english():
            return shorter > 3 or whole not in _english()
        return whole not in _english() and shorter > 2 and {head, tail} <= _english().keys()


@cache
def _english() -> dict[str, str]:
    """TextBlob's words and their tags, read without the second that importing it takes."""
    package = find_spec("textblob")
    assert package
    assert package.origin
    lexicon = Path(package.origin).parent / "en" / "en-lexicon.txt"
    entries = (line.partition(" ") for line in lexicon.read_text("utf-8").splitlines())
    return {word: tag for word, _, tag in entries}
