"""Paragraphs from a PDF's lines. One may go on past a footnote, a figure, a column or a page."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from rejoinder.sources.formats.pdf_lines import SMALLER, Line
from rejoinder.store.tally import Tally
from rejoinder.text.prose import OPENING, ends_between, has_stop, in_quotation, starts_sentence
from rejoinder.text.running_heads import body_lines
from rejoinder.text.wrapping import (
    BULLET,
    FULL_LINE,
    PAGE_BREAK,
    PARAGRAPH_END,
    Hyphens,
    as_heading,
    runs_on,
)

PROSE_WORDS = 5  # on a line; a table's cells and a figure's labels have fewer
NARROWEST_COLUMN = 14  # times the type's size; a caption in the margin is narrower

_CAPTION = re.compile(r"(Figure|Fig\.|Table|Chart|Exhibit) \d+[.:]( |$)", re.IGNORECASE)


@dataclass
class _Paragraph:
    lines: list[Line]
    is_full: bool  # whether its last line reaches the margin

    @property
    def is_wrapped(self) -> bool:
        return self.is_full and len(self.lines) > 1 and self.lines[-1].text.count(" ") > 2

    @property
    def is_unfinished(self) -> bool:
        last = self.lines[-1].text
        is_prose = last.count(" ") + 1 >= PROSE_WORDS or len(self.lines) > 2
        return is_prose and self.is_full and not _CAPTION.match(self.lines[0].text)

    def is_as_wide_as(self, line: Line) -> bool:
        width = max(each.right - each.left for each in self.lines[-3:])
        is_column = len(self.lines) > 2 and width > NARROWEST_COLUMN * line.size
        return is_column and FULL_LINE * width < line.right - line.left < 1.1 * width


def paged_text(pages: Sequence[list[Line]], tally: Tally) -> tuple[str, str | None]:
    """The text, with a form feed after each page, and the largest heading of the first."""
    pages = _without_running_heads(pages)
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[round(line.size, 1)] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    hyphens = Hyphens("\n".join(line.text for page in pages for line in page))
    parts, headings, page = [], [], 0
    # A footnote goes before the paragraph that leaves its page.
    for lines in sorted(_paragraphs(pages), key=lambda lines: (lines[0].page, lines[-1].page)):
        if lines[0].page < page:
            tally.dropped["pdf_text_inside_paragraph"] += 1  # it would be cited on a later page
            continue
        steps = zip(lines, [lines[0], *lines], strict=False)
        text = hyphens.joined(
            [PAGE_BREAK * (line.page - above.page) + line.text for line, above in steps]
        )
        is_large = SMALLER * lines[0].size > body_size and len(lines) <= 3
        if is_large and lines[-1].page == 0:
            headings.append((lines[0].size, text))
        is_heading = is_large and not text.endswith(".")
        parts += [
            PAGE_BREAK * (lines[0].page - page),
            as_heading(text) if is_heading else text + PARAGRAPH_END,
            "\n\n",
        ]
        page = lines[-1].page
    title = max(headings, key=lambda heading: heading[0])[1] if headings else None
    return "".join(parts) + PAGE_BREAK, title


def _without_running_heads(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """They are found by their place, since a file may draw its footer first."""
    downwards = [sorted(page, key=lambda line: -line.baseline) for page in pages]
    bodies = body_lines([[line.text for line in page] for page in downwards])
    kept = {line for page, body in zip(downwards, bodies, strict=True) for line in page[body]}
    return [[line for line in page if line in kept] for page in pages]


def _paragraphs(pages: Sequence[list[Line]]) -> list[list[Line]]:
    steps = [
        (above.baseline - below.baseline) / above.size
        for page in pages
        for above, below in pairwise(page)
        if _is_below(above, below, 3) and not starts_sentence(below.text)
    ]
    spacing = median(steps) if steps else 1.2
    found: list[_Paragraph] = []
    unfinished: list[_Paragraph] = []  # at most one in each size of type
    current = None
    for page in pages:
        for number, line in enumerate(page):
            if not current or not _continues(current, line, spacing):
                current = next((p for p in unfinished if _resumes(p, line)), None)
            if current:
                current.lines.append(line)
            else:
                found.append(current := _Paragraph([line], False))
            current.is_full = _is_full(page, number)
            is_prose = len(current.lines) > 1 and not _CAPTION.match(current.lines[0].text)
            unfinished = [
                p
                for p in unfinished
                if p is not current and not (is_prose and _is_alike(p.lines[-1], line))
            ]
            if current.is_unfinished:
                unfinished = [current, *unfinished[:3]]
    return [paragraph.lines for paragraph in found]


def _is_alike(one: Line, other: Line, share: float = 0.93) -> bool:
    return min(one.size, other.size) > share * max(one.size, other.size)


def _is_below(above: Line, below: Line, furthest: float) -> bool:
    """In the same column, and at most `furthest` times the type's size further down."""
    return (
        above.page == below.page
        and _is_alike(above, below, 0.7)  # a line in small capitals is smaller
        and 0 < above.baseline - below.baseline < furthest * above.size
        and below.left < above.right
        and above.left < below.right
    )


def _is_full(page: Sequence[Line], number: int) -> bool:
    """Whether the next line's first word would not have fitted, by the lines around this one."""
    line = page[number]
    near = page[max(number - 6, 0) : number + 7]
    margin = max(other.right for other in near if abs(other.left - line.left) <= 4 * line.size)
    word = page[number + 1].text.split()[0] if number + 1 < len(page) else "a long word"
    return line.right + (len(word) + 4) * 0.6 * line.size > margin


def _continues(paragraph: _Paragraph, line: Line, spacing: float) -> bool:
    """Whether the line goes on from the one just before it."""
    above = paragraph.lines[-1]
    last, first = above.text.split()[-1], line.text.split()[0]
    if not _is_below(above, line, 1.3 * spacing):
        return False
    if not _is_alike(above, line):
        # A first line that is mostly in small capitals is smaller, where a heading is larger.
        is_wrapped = paragraph.is_wrapped or (paragraph.is_full and above.size < line.size)
        return not has_stop(last) and (runs_on(last, first) or is_wrapped)
    if BULLET.match(line.text) and (not first[0].isdecimal() or not runs_on(last, "A")):
        return False
    if has_stop(last):
        is_indented = line.left > above.left + line.size / 2 and len(paragraph.lines) > 1
        return not ends_between(last, first) or (paragraph.is_full and not is_indented)
    if runs_on(last, first):
        return True
    is_heading = all(each.is_bold for each in paragraph.lines) and not line.is_bold
    is_prose = len(paragraph.lines) > 1 and not last.endswith(":") and above.text.count(" ") > 3
    return not is_heading and (paragraph.is_full or (is_prose and not line.is_bold))


def _resumes(paragraph: _Paragraph, line: Line) -> bool:
    """Whether the line takes up a sentence that was broken off."""
    above = paragraph.lines[-1]
    last, first = above.text.split()[-1], line.text.split()[0]
    if not _is_alike(above, line) or _CAPTION.match(line.text) or BULLET.match(line.text):
        return False
    has_ended = ends_between(last, first) and not in_quotation(
        each.text for each in paragraph.lines
    )
    if last.endswith(":") or has_ended or line.page > above.page + 2:
        return False
    is_prose = line.text.count(" ") + 1 >= PROSE_WORDS or has_stop(line.text)
    is_prose = is_prose or paragraph.is_as_wide_as(line)  # a narrow column has few words a line
    if first.lstrip(OPENING)[:1].islower():
        return is_prose and not (has_stop(last) and line.page == above.page)
    has_moved = line.page > above.page or line.baseline > above.baseline
    return is_prose and not line.is_bold and (has_moved or runs_on(last, "A"))
