"""A sheet on the disk: CSV or an Excel workbook, written for people and read as they save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import ASPECTS, SCALE, SCORES
from rejoinder.progress import warn
from rejoinder.sources.formats.document import UnreadableError
from rejoinder.sources.formats.encoding import decoded
from rejoinder.sources.lines import MAX_LINE_CHARACTERS, opened
from rejoinder.sources.tabular import NumberedRows, csv_rows
from rejoinder.text.cells import as_text

Rows = Sequence[Sequence[str]]  # the first is the header

MAX_CELL_CHARACTERS = 32_767  # Excel's

_KEY_COLUMNS = ("candidate", "inputcandidate")  # which tell the header from a title above it
_SEPARATOR_HINT = re.compile(r'\A"?sep=.[^\r\n]*(\r\n?|\n)', re.IGNORECASE)  # Excel hides this line
_WIDTHS = {"thread": 8, "rater": 12, "title": 25, "post": 60, "history": 50, "reply": 50}


def write_sheet(
    path: Path, rows: Iterable[Sequence[str]], instructions: Sequence[str] = ()
) -> None:
    """A workbook if the name ends in .xlsx, and otherwise CSV."""
    table = list(rows)
    is_workbook = path.suffix.lower() == ".xlsx"
    try:
        with path.open("xb") as file:
            (_write_workbook if is_workbook else _write_csv)(file, table, instructions)
    except FileExistsError as error:
        raise UserError(f"{path} exists, and may hold answers. Name a new file.") from error
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot write to {path}: {error.strerror}.") from error
    numbered = enumerate(table, start=1 + len(instructions) * is_workbook)
    if long := [n for n, row in numbered if max(map(len, row)) > MAX_CELL_CHARACTERS]:
        warn(
            f"Excel cuts a cell at {MAX_CELL_CHARACTERS:,} characters, which {len(long):,} of the "
            f"rows pass, from row {long[0]}. The rating page shows those debates whole."
        )


def _write_csv(file: IO[bytes], table: Rows, instructions: Sequence[str]) -> None:
    """A platform wants the header on the first line, so the instructions are a last column."""
    if instructions:
        said = " ".join(instructions)
        table = [[*table[0], "instructions"], *([*row, said] for row in table[1:])]
    # Without a byte-order mark, Excel misreads UTF-8.
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        csv.writer(text).writerows(map(as_text, row) for row in table)


def _write_workbook(file: IO[bytes], table: Rows, instructions: Sequence[str]) -> None:
    """The instructions and the header stay in view, and a score's cell takes only a score."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet, header = workbook.worksheets[0], len(instructions) + 1
    for line in instructions:
        sheet.append([line])
    scores = DataValidation(
        "list", f'"{",".join(map(str, SCORES))}"', showErrorMessage=True, error=SCALE
    )
    sheet.add_data_validation(scores)
    for column, (name, *texts) in enumerate(zip(*table, strict=True), start=1):
        sheet.cell(header, column, name).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(name, 19)
        for row, text in enumerate(texts, start=header + 1):
            cell = sheet.cell(row, column)
            cell.alignment = Alignment(vertical="top", wrap_text=True)
            if name in ASPECTS:
                cell.value = int(text) if text else None
                scores.add(cell)
            elif text:
                cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
                cell.data_type = "s"  # or openpyxl would store a leading = as a formula
                cell.quotePrefix = as_text(text) != text  # and so would Excel, after an edit
    sheet.freeze_panes = f"A{header + 1}"
    workbook.save(file)


def read_sheet(path: Path) -> NumberedRows:
    """The rows under the header, numbered as a spreadsheet shows them."""
    with opened(path) as file:
        content = file.read()
        try:
            text = _ratings_tab(content) if content.startswith(b"PK\3\4") else decoded(content)
        except UnreadableError as error:
            raise UserError(f"Cannot read {path}: {error}. Save it as .xlsx or CSV.") from error
        plain = io.BytesIO(_SEPARATOR_HINT.sub("", text).encode())
        yield from csv_rows(plain, MAX_LINE_CHARACTERS, expected=_KEY_COLUMNS, by_row=True)


def _ratings_tab(workbook: bytes) -> str:
    """As CSV. People add tabs for their notes, so it need not be the first."""
    try:
        tabs = dict(_tabs(workbook))
    except Exception as error:  # openpyxl raises all kinds for a damaged file
        raise UnreadableError("damaged", "it is not an Excel workbook, or is damaged") from error
    key = re.compile(r"(^|,) *(input\.)?candidate *(,|\r)", re.IGNORECASE | re.MULTILINE)
    rated = [name for name, text in tabs.items() if key.search(text)]
    if len(rated) > 1:
        raise UserError(f"The tabs {', '.join(rated)} all hold tasks. Give each a file of its own.")
    return tabs[(rated or list(tabs))[0]]


def _tabs(workbook: bytes) -> Iterator[tuple[str, str]]:
    from openpyxl import load_workbook

    for sheet in load_workbook(io.BytesIO(workbook), data_only=True).worksheets:
        csv.writer(text := io.StringIO()).writerows(sheet.values)
        yield sheet.title, text.getvalue()
