"""Numbered rows of CSV and Parquet files, with their columns' names in lower case."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from rejoinder.store.schemas import Row

SEPARATORS = ",\t;|"
TITLE_LINES = 10
PARQUET_BATCH_ROWS = 256  # a row may be a whole article

# In place of a bad row comes its fault, since a generator that raised one could not go on.
NumberedRows = Iterator[tuple[int, Row | ValueError]]


class TableError(Exception):
    """No row of the file can be read."""


def csv_rows(
    raw: IO[bytes],
    max_characters: int,
    encoding: str = "utf-8-sig",
    expected: Collection[str] = (),
    by_row: bool = False,
) -> NumberedRows:
    """The header's commonest separator is the file's.

    A row has the number of its first line, or with `by_row` the one that a spreadsheet shows.
    """
    csv.field_size_limit(max_characters)
    with io.TextIOWrapper(raw, encoding, "surrogateescape", newline="") as file:
        taken: list[str] = []  # the lines of the row that is being read
        try:
            start, head = _from_header(iter(lambda: _line(file, max_characters), ""), expected)
            separator = max(SEPARATORS, key=head[0].count)

            def next_line() -> str:
                taken.append(head.pop(0) if head else _line(file, max_characters))
                return taken[-1]

            reader = csv.reader(
                iter(next_line, ""), delimiter=separator, skipinitialspace=True, strict=True
            )
            names = _names(_checked(next(reader, [])))
        except (csv.Error, ValueError) as error:
            raise TableError(f"its header is {error}") from error
        while True:
            number = start + reader.line_num + 1
            taken.clear()
            try:
                rows = _next_rows(reader, taken, len(names) if separator == "\t" else 0)
                if not rows:
                    return
                start -= by_row * (len(taken) - len(rows))
                for line, cells in enumerate(rows, start=number):
                    if any(map(str.strip, cells)):
                        yield line, _named(names, _checked(cells))
            except csv.Error as error:
                # An unclosed quote swallows the rows after it, so each of its lines is a fault.
                end = start + reader.line_num
                unit = "row" if by_row else "line"
                fault = f"not CSV from {unit} {number} to {unit} {end} ({error})"
                yield from ((lost, ValueError(fault)) for lost in range(number, end + 1))
            except ValueError as error:
                start += isinstance(error, _LongLineError)
                yield number, error


def _from_header(lines: Iterator[str], expected: Collection[str]) -> tuple[int, list[str]]:
    """How many lines come before the header, and those that were read from the header on.

    The header is the first line with text, unless a title comes above one with an `expected` name.
    """
    filled = ((n, line) for n, line in enumerate(lines) if line.strip(f'{SEPARATORS} "\r\n'))
    start, first = next(filled, (0, ""))
    head = [first]
    while expected and head[-1] and len(head) <= TITLE_LINES:
        cells = re.split(f"[{SEPARATORS}]", head[-1].lower())
        if any(re.sub(r"[\W_]", "", cell) in expected for cell in cells):
            return start + len(head) - 1, head[-1:]
        head.append(next(lines, ""))
    return start, head


def _next_rows(reader: Iterator[list[str]], taken: list[str], tab_columns: int) -> list[list[str]]:
    """The next row, or none at the end.

    Many programs never quote in tab-separated files, so a cell may begin with a quotation mark of
    its own. Where that derails the reader, and each line that it took is a whole row, they are
    the rows.
    """

    def unquoted() -> list[list[str]]:
        rows = [line.rstrip("\r\n").split("\t") for line in taken if line.strip()]
        return rows if all(len(row) == tab_columns for row in rows) else []

    try:
        cells = next(reader, None)
    except csv.Error:
        if rows := unquoted():
            return rows
        raise
    return [] if cells is None else (len(taken) > 1 and unquoted()) or [cells]


class _LongLineError(ValueError):
    """Raised before the CSV reader has counted the line."""


def _line(file: IO[str], max_characters: int) -> str:
    rest = line = file.readline(max_characters + 1)
    if len(line) <= max_characters:
        return line
    while rest and not rest.endswith(("\n", "\r")):
        rest = file.readline(max_characters)
    raise _LongLineError(f"longer than {max_characters:,} characters")


def _checked(cells: list[str]) -> list[str]:
    try:
        "".join(cells).encode()
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    return cells


def _names(header: Iterable[str]) -> list[str]:
    names = [name.strip().lower() for name in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TableError(f"it has more than one column named `{repeated[0]}`")
    return names


def _named(names: list[str], cells: list[str]) -> Row:
    """Spreadsheets end rows, or the header, with spare separators."""
    if any(names[len(cells) :]) or any(map(str.strip, cells[len(names) :])):
        raise ValueError(f"{len(cells)} cells under a header of {len(names)}, `{names[0][:40]}`...")
    return dict(zip(names, cells, strict=False))


def parquet_rows(raw: IO[bytes]) -> NumberedRows:
    try:
        file = pq.ParquetFile(raw, buffer_size=2**20, pre_buffer=False)
        names = _names(file.schema_arrow.names)
        batches = file.iter_batches(PARQUET_BATCH_ROWS, use_threads=False)
        rows = (row for batch in batches for row in batch.rename_columns(names).to_pylist())
        for number, row in enumerate(rows, start=1):
            # NaN, which differs from itself, is how pandas writes a missing value.
            yield number, {name: cell if cell == cell else None for name, cell in row.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise TableError(str(error).rstrip(".")) from error
