"""The headers, footers and page numbers that recur at the edges of a document's pages."""

import re
from collections import Counter
from collections.abc import Sequence

from rejoinder.text.prose import has_stop
from rejoinder.text.wrapping import runs_on

EDGE_LINES = 3

_NUMBER = re.compile(r"\d+|^[ivx]+$")
_PAGE_NUMBER = re.compile(
    r"\W*(?:page )?(\d{1,4})(?: ?(?:of|/) ?\d+)?[\s\])\u2013-]*", re.IGNORECASE
)


def body_lines(pages: Sequence[Sequence[str]]) -> list[slice]:
    """Of each page's lines, from top to bottom, those between its header and its footer."""
    filled = [[n for n, line in enumerate(page) if line.strip()] for page in pages]
    edges = [(numbers[:EDGE_LINES], numbers[: -EDGE_LINES - 1 : -1]) for numbers in filled]
    counts = Counter(
        form
        for page, (top, foot) in zip(pages, edges, strict=True)
        for form in {_form(page[n]) for n in top + foot}
    )
    total = sum(map(bool, filled))

    def is_head(line: str, page_number: int) -> bool:
        number = _PAGE_NUMBER.fullmatch(line.strip())
        if number and int(number[1]) == page_number:
            return True
        if has_stop(line.strip()):  # such as a notice of copyright
            return counts[_form(line)] >= max(3, 0.8 * total) and not line.strip()[0].islower()
        is_prose = runs_on(line.split()[-1], line.split()[0]) and line.count(" ") > 4
        return counts[_form(line)] >= (2 if total <= 5 else 3) and not is_prose

    bodies = []
    for page_number, (page, (top, foot)) in enumerate(zip(pages, edges, strict=True), start=1):
        start, end = 0, len(page)
        while top and is_head(page[top[0]], page_number):
            start = top.pop(0) + 1
        while foot and is_head(page[foot[0]], page_number):
            end = foot.pop(0)
        bodies.append(slice(start, end))
    return bodies


def _form(line: str) -> str:
    """Heads differ in their page numbers. Sentences that differ in a number are not one."""
    line = " ".join(line.split())
    return line if has_stop(line) else _NUMBER.sub("0", line)
