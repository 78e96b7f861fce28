"""Parquet tables, read and written a piece at a time and without Spark."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rejoinder.store.damage import check_whole, damaged, is_undecodable
from rejoinder.store.paths import AnyPath, files_under, is_hidden, replacing
from rejoinder.store.schemas import Row

T = TypeVar("T")

BATCH_ROWS = 1024


class Piece(NamedTuple):
    path: AnyPath
    group: int  # one of the file's row groups
    rows: int


def chunked(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def pieces(folder: AnyPath) -> list[Piece]:
    return [
        Piece(path, group, footer.row_group(group).num_rows)
        for path, footer in _footers(folder)
        for group in range(footer.num_row_groups)
    ]


def count_rows(folder: AnyPath) -> int:
    return sum(footer.num_rows for _, footer in _footers(folder))


def _footers(folder: AnyPath) -> Iterator[tuple[AnyPath, pq.FileMetaData]]:
    check_whole(folder)
    for name, path in files_under(folder).items():
        if name.endswith(".parquet") and not is_hidden(name):
            with _opened(path) as file:
                yield path, file.metadata


@contextmanager
def _opened(path: AnyPath) -> Iterator[pq.ParquetFile]:
    local = isinstance(path, Path)
    try:
        with pq.ParquetFile(path if local else path.open("rb"), pre_buffer=not local) as file:
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        if not is_undecodable(error):
            raise
        raise damaged(path, str(error).strip().partition("\n")[0].rstrip(".")) from error


def read_piece(piece: Piece, columns: Sequence[str]) -> pa.Table:
    with _opened(piece.path) as file:
        return file.read_row_group(piece.group, columns, use_threads=False)


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table in `schema`. A column that it lacks, as an earlier release's may, is all null."""
    held = set(table.column_names)
    columns = [table[f.name] if f.name in held else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, names=schema.names).cast(schema)


def read_rows(folder: AnyPath, columns: Sequence[str] | None = None) -> Iterator[Row]:
    for path, group, _ in pieces(folder):
        with _opened(path) as file:
            for batch in file.iter_batches(BATCH_ROWS, [group], columns, use_threads=False):
                yield from batch.to_pylist()


def write_rows(folder: AnyPath, rows: Iterable[Row], schema: pa.Schema, part: int = 0) -> int:
    count, path = 0, folder / f"part-{part}.parquet"
    with replacing(path) as draft, pq.ParquetWriter(draft, schema) as writer:
        for chunk in chunked(rows, 8 * BATCH_ROWS):
            writer.write_table(pa.Table.from_pylist(chunk, schema))
            count += len(chunk)
    return count


def rows_with(
    folder: AnyPath, column: str, values: Iterable[str], columns: Sequence[str] | None = None
) -> Iterator[Row]:
    """The rows whose `column` is one of a few values."""
    wanted = pa.array(list(values), pa.string())
    for path, group, _ in pieces(folder):
        with _opened(path) as file:
            found = pc.is_in(file.read_row_group(group, [column])[column], wanted)
            if pc.any(found).as_py():
                yield from file.read_row_group(group, columns).filter(found).to_pylist()
