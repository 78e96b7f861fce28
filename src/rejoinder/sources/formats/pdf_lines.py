"""The lines of a PDF's page in reading order, each with its place and the size of its type."""

import ctypes
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from rejoinder.text.superscripts import superscript

SMALLER = 0.9  # type below this share of another's size is a different kind of text
COLUMN_SHARE = 0.25  # of the page's width; a table's cells are narrower

_WORD = re.compile(r"\S+")
# PDFium gives a line-end hyphen as one of these two codes, with no line break after it.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(f"[^\r\n{_HYPHENS}]+[{_HYPHENS}]?")
_MARKS = re.compile(r"[-\u2212]?[\d*\u2217\u2020\u2021][\d,\u2013*\u2217\u2020\u2021]*")
_BOLD = re.compile(rb"bold|black|medi|cmbx", re.IGNORECASE)
_LIGATURES = str.maketrans(
    dict(zip("\ufb00\ufb01\ufb02\ufb03\ufb04", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
)


@dataclass(frozen=True)
class Line:
    text: str
    page: int  # from 0
    left: float  # in points, as are the rest
    right: float
    baseline: float  # upwards from the foot of the page
    size: float
    is_bold: bool


class _Characters:
    """A page's characters, numbered as PDFium numbers them."""

    def __init__(self, page: pdfium.PdfTextPage) -> None:
        self._page = page.raw
        codes = (raw.FPDFText_GetUnicode(self._page, n) for n in range(page.count_chars()))
        self.text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)

    def origin(self, number: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page, number, x, y)
        return x.value, y.value

    def right(self, number: int) -> float:
        box = raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(self._page, number, box)
        return float(box.right)

    def size(self, number: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._page, number, matrix)
        return float(raw.FPDFText_GetFontSize(self._page, number)) * math.hypot(matrix.c, matrix.d)

    def is_bold(self, number: int) -> bool:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._page, number, name, len(name), None)
        return bool(_BOLD.search(name.value))


def page_lines(pdf: pdfium.PdfDocument, number: int) -> list[Line]:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
        characters = _Characters(text)
        left, _, right, _ = page.get_bbox()
        middle, narrowest = (left + right) / 2, COLUMN_SHARE * (right - left)
        lines = [
            _line(characters, part, number)
            for words in _rows(characters)
            for part in _at_gutter(characters, words, middle, narrowest)
        ]
    return _by_column([line for line in lines if line.text], middle, narrowest)


def _rows(characters: _Characters) -> Iterator[list[re.Match[str]]]:
    """The words of each line. PDFium also breaks a line after a superscript, which is undone."""
    row: list[re.Match[str]] = []
    for words in _runs(characters):
        if row:
            last, first = row[-1].end() - 1, words[0].start()
            (_, y), (x, next_y) = characters.origin(last), characters.origin(first)
            size = max(characters.size(last), characters.size(first))
            if abs(y - next_y) > 0.6 * size or not -size < x - characters.right(last) < size:
                yield row
                row = []
        row += words
    if row:
        yield row


def _runs(characters: _Characters) -> Iterator[list[re.Match[str]]]:
    """PDFium's lines. It joins a footnote that opens with a raised mark to the line above it."""
    for found in _LINE.finditer(characters.text):
        run: list[re.Match[str]] = []
        for word in _WORD.finditer(characters.text, *found.span()):
            if run and _MARKS.match(word[0]):
                x, y = characters.origin(run[-1].end() - 1)
                next_x, next_y = characters.origin(word.start())
                if next_x < x and next_y < y:
                    yield run
                    run = []
            run.append(word)
        if run:
            yield run


def _at_gutter(
    characters: _Characters, words: list[re.Match[str]], middle: float, narrowest: float
) -> list[list[re.Match[str]]]:
    """Some programs write straight across two columns."""
    left = characters.origin(words[0].start())[0]
    if left < middle - narrowest and characters.right(words[-1].end() - 1) > middle:
        for number, (before, word) in enumerate(pairwise(words), start=1):
            if (start := characters.origin(word.start())[0]) > middle:
                gap = start - characters.right(before.end() - 1)
                if gap > 1.2 * characters.size(word.start()):
                    return [words[:number], words[number:]]
                break
    return [words]


def _line(characters: _Characters, words: Sequence[re.Match[str]], page: int) -> Line:
    start, end = words[0].start(), words[-1].end()
    samples = [word.start() for word in words[:: max(len(words) // 4, 1)]]
    size = median(map(characters.size, samples))
    baseline = median(characters.origin(number)[1] for number in samples)
    text = _with_superscripts(characters, start, end, size, baseline)
    text = re.sub(f"[{_HYPHENS}]", "-", " ".join(text.split())).translate(_LIGATURES)
    return Line(
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
        page,
        characters.origin(start)[0],
        characters.right(end - 1),
        baseline,
        size,
        characters.is_bold(start) and characters.is_bold(words[-1].start()),
    )


def _with_superscripts(
    characters: _Characters, start: int, end: int, size: float, baseline: float
) -> str:
    def is_raised(number: int) -> bool:
        return (
            characters.size(number) < SMALLER * size
            and characters.origin(number)[1] > baseline + 0.15 * size
        )

    text = ""
    for found in _MARKS.finditer(characters.text, start, end):
        for raised, numbers in groupby(range(*found.span()), is_raised):
            if raised:
                run = list(numbers)
                text += characters.text[start : run[0]].rstrip("\r\n")
                text += superscript(text, characters.text[run[0] : run[-1] + 1])
                start = run[-1] + 1
    return re.sub(r"\r\n(?=[.,;:)])", "", text + characters.text[start:end])


def _by_column(lines: list[Line], middle: float, narrowest: float) -> list[Line]:
    """Most files are written in reading order. Those that alternate between columns are sorted."""
    ordered: list[Line] = []
    for spans_both, run in groupby(lines, lambda line: line.left < middle < line.right):
        band = list(run)
        sides = [line.left >= middle for line in band if line.right - line.left > narrowest]
        returns = sum(was_right and not is_right for was_right, is_right in pairwise(sides))
        if not spans_both and returns >= 2 and 2 * len(sides) > len(band):
            band.sort(key=lambda line: line.left >= middle)
        ordered += band
    return ordered
