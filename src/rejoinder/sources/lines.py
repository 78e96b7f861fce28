"""Lines and records from plain or compressed files."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import IO, Any, TypeVar

import pyzstd

from rejoinder.errors import UserError
from rejoinder.sources.json_values import json_value
from rejoinder.sources.tabular import NumberedRows, TableError, csv_rows, parquet_rows
from rejoinder.store.paths import AnyPath
from rejoinder.store.s3 import is_store_fault
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally

S = TypeVar("S")
T = TypeVar("T")

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
MAX_LINE_CHARACTERS = 2**24
BUFFER_BYTES = 8 * 2**20  # from S3, each refill is a request
FORGIVEN_LINES = 3  # in a small file, one bad line would be past any share
EARLY_CHECK_LINES = 10_000


class MalformedError(UserError):
    """More of a file's lines are malformed than `inputs.max_malformed_share` allows."""


def _open_zstd(file: Any) -> Any:
    # Pushshift compresses with a 2 GiB window, which decoders refuse unless told.
    return pyzstd.ZstdFile(file, level_or_option={pyzstd.DParameter.windowLogMax: 31})


def _open_streams(opener: Callable[[IO[bytes]], Any], file: IO[bytes]) -> Any:
    """A reader of joined streams that raises on a damaged one.

    bz2 and lzma take a damaged later stream for the end of the file, which would lose the rest of
    a corpus in silence. They have no public switch, so this is the one place that sets a private
    attribute. A test of damaged streams fails if a version of Python drops it.
    """
    streams = opener(file)
    streams._buffer.raw._trailing_error = ()
    return streams


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]


def _open_zip(file: IO[bytes], member: str = "") -> Any:
    archive = zipfile.ZipFile(file)
    names = [member] if member else _members(archive)
    if len(names) != 1:
        raise zipfile.BadZipFile(f"it holds {len(names)} files {names[:8]}. Unpack the one to use")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".zst": _open_zstd,
    ".gz": gzip.open,
    ".bz2": partial(_open_streams, bz2.open),
    ".xz": partial(_open_streams, lzma.open),
    ".zip": _open_zip,
}
# zipfile raises RuntimeError for a password, or a method that it lacks.
_DAMAGE = (OSError, RuntimeError, zlib.error, lzma.LZMAError, pyzstd.ZstdError, zipfile.BadZipFile)


def format_suffix(path: AnyPath) -> str:
    """The extension under any compression: `.csv` for `Posts.CSV.gz`, or for a zip of one."""
    members = zip_members(path)
    if len(members) == 1 and (suffix := PurePath(members[0]).suffix):
        return suffix.lower()
    name = PurePath(path.name.lower())
    return PurePath(name.stem).suffix if name.suffix in OPENERS else name.suffix


@contextmanager
def opened(path: AnyPath, member: str = "") -> Iterator[IO[bytes]]:
    """The bytes of a file, or of a zip's member, decompressed. Damage is an error that names it."""
    with _naming_damage(path), path.open("rb", BUFFER_BYTES) as raw:
        opener = partial(_open_zip, member=member) if member else OPENERS.get(path.suffix.lower())
        if opener:
            if not raw.read(1):
                raise EOFError  # gzip reads a download that never began as an empty text
            raw.seek(0)
        with opener(raw) if opener else raw as file:
            yield file


def zip_members(path: AnyPath) -> list[str]:
    """The files in a zip. Any other file has none."""
    if path.suffix.lower() != ".zip":
        return []
    with _naming_damage(path), path.open("rb", BUFFER_BYTES) as raw:
        return _members(zipfile.ZipFile(raw))


@contextmanager
def _naming_damage(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise UserError(f"{path} is cut short. Download or copy it again.") from error
    except (*_DAMAGE, TableError) as error:
        if is_store_fault(error):
            raise  # the file may be sound, so the task should be tried again
        raise UserError(f"Cannot read {path}: {error}.") from error


def read_lines(
    path: AnyPath, member: str = "", max_characters: int = 0, encoding: str = "utf-8-sig"
) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank. One past the size limit comes cut just after it."""
    limit = max_characters or MAX_LINE_CHARACTERS
    with opened(path, member) as raw, io.TextIOWrapper(raw, encoding, "surrogateescape") as file:
        pieces = iter(partial(file.readline, limit + 1), "")
        for number, line in enumerate(pieces, start=1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = next(pieces, "")
            if not line.isspace():
                yield number, line.removesuffix("\n")


def read_records(
    path: AnyPath,
    parse: Callable[[Row], T],
    tally: Tally,
    max_malformed_share: float,
    expected: Collection[str] = (),
) -> Iterator[T]:
    """JSON lines or a table's rows, with keys in lower case, through `parse`.

    A ValueError from `parse` marks a bad line. In CSV, every value is text, and none is missing.
    A title may come above a header that has an `expected` name.
    """

    def parse_row(row: Row | ValueError) -> T:
        if isinstance(row, ValueError):
            raise row
        return parse(row)

    def parse_line(line: str) -> T:
        return parse(json_object(line))

    if format_suffix(path) in TABLE_SUFFIXES:
        advice = "The file must have a header that names its columns."
        rows = table_rows(path, parquet=format_suffix(path) == ".parquet", expected=expected)
        return parse_each(path, rows, parse_row, tally, max_malformed_share, advice)
    advice = "The file must hold one JSON object a line."
    return parse_each(path, read_lines(path), parse_line, tally, max_malformed_share, advice)


def table_rows(path: AnyPath, parquet: bool, expected: Collection[str] = ()) -> NumberedRows:
    with opened(path) as raw:
        if parquet:
            yield from parquet_rows(raw)
        else:
            yield from csv_rows(raw, MAX_LINE_CHARACTERS, expected=expected)


def parse_each(
    path: AnyPath,
    lines: Iterable[tuple[int, S]],
    parse: Callable[[S], T],
    tally: Tally,
    max_malformed_share: float,
    advice: str,
) -> Iterator[T]:
    """Count the lines on which `parse` raises ValueError, and refuse a file with too many."""
    seen, malformed, first_fault = 0, 0, ""
    unit = "row" if format_suffix(path) == ".parquet" else "line"

    def check(share: float) -> None:
        forgiven = min(FORGIVEN_LINES, seen / 2) if share else 0
        if malformed > max(share * seen, forgiven):
            raise MalformedError(
                f"{path}: {malformed:,} of {seen:,} {unit}s are malformed, past the "
                f"{max_malformed_share:.0%} allowed. The first is {first_fault}. {advice}"
            )

    for seen, (number, line) in enumerate(lines, start=1):
        try:
            record = parse(line)
        except ValueError as error:
            malformed += 1
            first_fault = first_fault or f"{unit} {number}: {error}"
            tally.dropped["malformed_line"] += 1
            tally.warn(f"Skipped {path}, {unit} {number}: {error}.")
        else:
            yield record
        if seen % EARLY_CHECK_LINES == 0:
            check(max(max_malformed_share, 0.5))  # a file of another format is not read to its end
    check(max_malformed_share)
    if not seen:
        tally.warn(f"{path} is empty.")


def json_object(line: str) -> Row:
    if len(line) > MAX_LINE_CHARACTERS:
        raise ValueError(f"longer than {MAX_LINE_CHARACTERS:,} characters")
    record = json_value(line)
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return {key.lower(): value for key, value in record.items()}


def text_field(record: Row, name: str, default: str | None = None) -> str:
    """A field as text. Without a default it must be there."""
    value = record.get(name)
    if value is None:
        if default is None:
            raise ValueError(f"no `{name}` field")
        return default
    if isinstance(value, dict | list):
        raise ValueError(f"`{name}` is not text")
    if isinstance(value, bytes):  # some writers of Parquet do not mark text as such
        return value.decode()
    # JSON can spell half of a surrogate pair, which Parquet cannot store.
    return str(value).encode(errors="replace").decode()
