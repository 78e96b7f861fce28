"""Any file given to --debates, recognised by what it holds."""

import io
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from rejoinder.errors import UserError
from rejoinder.sources import convokit
from rejoinder.sources.columns import Columns, bare_name, how_to_map
from rejoinder.sources.forums import forum_record
from rejoinder.sources.json_values import json_items, json_value
from rejoinder.sources.lines import (
    TABLE_SUFFIXES,
    format_suffix,
    opened,
    parse_each,
    read_lines,
    table_rows,
    zip_members,
)
from rejoinder.sources.pushshift import reddit_record, unnested
from rejoinder.sources.tabular import SEPARATORS, TITLE_LINES
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import RECORDS, Row
from rejoinder.store.tally import Tally

MAX_BODY_CHARACTERS = 200_000  # Reddit allows 40,000
MAX_JSON_CHARACTERS = 2**27  # one line or value may be a whole thread
HEAD_BYTES = 2**16

DEBATE_RECORDS = RECORDS.append(pa.field("delta", pa.bool_()))
KNOWN_FORMATS = (
    "The known formats of --debates are Pushshift and Arctic Shift dumps, Reddit API listings, "
    "Tan et al.'s jsonlist, ConvoKit corpora (a folder or a zip), Hua and Wang's 2019 JSON lines, "
    "and JSON lines, CSV, TSV or Parquet with the fields thread_id, id, parent_id and text. "
    f"For other names, add {how_to_map('text')} and so on."
)

_JSON_LINE = re.compile(r"^[\[ \t]*\{\s*[\"}]", re.MULTILINE)
_INDENTED = re.compile(r"\s*[\[{][\[{ \t]*[\r\n]")
_KEYED = re.compile(r'\{\s*(\}|(?P<first>"[^"]*")\s*:\s*\{)')
_NESTING = re.compile(r'"(comments|children|data)"\s*:\s*[\[{]', re.IGNORECASE)
_SUBREDDIT = re.compile(r'"subreddit": ?"\w')
_ELSEWHERE: Row = {}  # stands for a line of another subreddit, which was never parsed

# In place of a bad record comes its fault.
_Items = Iterator[tuple[int, Row | ValueError]]


def read_debates(
    path: AnyPath,
    tally: Tally,
    subreddit: str,
    max_malformed: float,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """Rows of DEBATE_RECORDS. A post has no parent, and a heading has no body.

    `columns` gives the file's own name for some of our fields.
    """
    wanted = _subreddit_name(subreddit)
    for member in _corpus_members(path) or [""]:
        source = path / member
        head = _head(path, member)
        if convokit.CONVERSATIONS.fullmatch(source.name) and (keyed := _KEYED.match(head)):
            if keyed["first"]:  # a corpus need not describe its conversations
                yield from _headings(path, member, tally, wanted, max_malformed)
            continue
        names = Columns(columns or {})
        items, parse = _items(path, member, head, wanted, names), partial(_record, names)
        for record in parse_each(source, items, parse, tally, max_malformed, KNOWN_FORMATS):
            if record is None:
                tally.dropped["no_body"] += 1
            elif record is _ELSEWHERE or _is_elsewhere(record, wanted):
                tally.dropped["other_subreddit"] += 1
            elif len(record["body"]) + len(record["title"]) > MAX_BODY_CHARACTERS:
                tally.dropped["oversized"] += 1
            else:
                yield record
        for doubt in names.doubts():
            tally.warn(f"{source} {doubt}")


def _record(names: Columns, raw: Row | ValueError) -> Row | None:
    if raw is _ELSEWHERE:
        return _ELSEWHERE
    if isinstance(raw, ValueError):
        raise raw
    raw = names.renamed(raw)
    if "thread_id" in raw and "link_id" not in raw and "selftext" not in raw:
        return forum_record(raw)
    return convokit.utterance_record(raw) if convokit.is_utterance(raw) else reddit_record(raw)


def _corpus_members(path: AnyPath) -> list[str]:
    """The files to read in a zipped ConvoKit corpus. Any other file has none."""
    names = {member: PurePosixPath(member).name for member in zip_members(path)}
    utterances = [m for m, name in names.items() if convokit.UTTERANCES.fullmatch(name)]
    titles = [m for m, name in names.items() if convokit.CONVERSATIONS.fullmatch(name)]
    if len(names) > 1 and not utterances:
        raise UserError(f"{path} holds {len(names):,} files. Unpack it. {KNOWN_FORMATS}")
    return utterances and utterances + titles


def _head(path: AnyPath, member: str) -> str:
    with opened(path, member) as file:
        return file.read(HEAD_BYTES).decode("utf-8-sig", "replace").lstrip()


def _items(path: AnyPath, member: str, head: str, wanted: str, names: Columns) -> _Items:
    suffix = format_suffix(path / member)
    if head.startswith("PAR1"):
        return table_rows(path, parquet=True)
    if "\0" in head[:1024]:
        binary = "It is not UTF-8 text, or is compressed but not named so"
        advice = "Unpack it" if suffix in (".tar", ".tgz") else binary
        raise UserError(f"{path / member} is in no known format. {advice}. {KNOWN_FORMATS}")
    if _INDENTED.match(head) or (head.startswith("[") and suffix == ".json"):
        return ((n, raw) for n, value in _document(path, member) for raw in unnested(value))
    is_json = suffix.startswith((".json", ".ndjson")) or _JSON_LINE.search(head)
    if head.startswith("{") or (is_json and suffix not in TABLE_SUFFIXES):
        # A line that nests many records is parsed, so that each of them is counted.
        return _json_lines(path, member, "" if _NESTING.search(head) else wanted)
    return _table(path, head, names.id_names)


def _table(path: AnyPath, head: str, id_names: set[str]) -> _Items:
    lines = head.lstrip(f'{SEPARATORS}" \r\n').splitlines()[:TITLE_LINES]
    cells = {bare_name(cell) for line in lines for cell in re.split(f"[{SEPARATORS}]", line)}
    if lines and cells.isdisjoint({*id_names, "name"}):
        raise UserError(
            f"{path} is in no known format: its first line is neither JSON nor a header with an "
            f"`id` column. {KNOWN_FORMATS}"
        )
    return table_rows(path, parquet=False, expected=id_names)


def _json_lines(path: AnyPath, member: str, wanted: str) -> _Items:
    for number, line in read_lines(path, member, MAX_JSON_CHARACTERS):
        if len(line) > MAX_JSON_CHARACTERS:
            yield number, ValueError(f"longer than {MAX_JSON_CHARACTERS:,} characters")
        elif wanted and wanted not in line.lower() and _SUBREDDIT.search(line):
            yield number, _ELSEWHERE  # as nearly all of a monthly dump is
        else:
            try:
                value = json_value(line)
            except ValueError as error:
                yield number, error
            else:
                yield from ((number, raw) for raw in unnested(value))


def _document(path: AnyPath, member: str, members: bool = False) -> Iterator[tuple[int, Any]]:
    """Unlike a line, a damaged value cannot be stepped over, so it is an error."""
    with opened(path, member) as raw, io.TextIOWrapper(raw, "utf-8-sig") as file:
        try:
            yield from json_items(file, MAX_JSON_CHARACTERS, members)
        except ValueError as error:
            fault = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
            raise UserError(f"Cannot read {path / member}: {fault}. {KNOWN_FORMATS}") from error


def _headings(
    path: AnyPath, member: str, tally: Tally, wanted: str, max_malformed: float
) -> Iterator[Row]:
    """The titles in conversations.json. A title of None marks a thread of another subreddit."""
    items = _document(path, member, members=True)
    entries = ((n, (key, fields)) for (n, key), (_, fields) in zip(items, items, strict=False))
    for heading in parse_each(
        path / member,
        entries,
        lambda entry: convokit.conversation_record(*entry),
        tally,
        max_malformed,
        KNOWN_FORMATS,
    ):
        if _is_elsewhere(heading, wanted):
            yield heading | {"title": None}
        elif len(heading["title"]) > MAX_BODY_CHARACTERS:
            tally.dropped["oversized"] += 1
        else:
            yield heading


def _is_elsewhere(record: Row, wanted: str) -> bool:
    return bool(wanted) and _subreddit_name(record["subreddit"]) not in (wanted, "")


def _subreddit_name(name: str) -> str:
    return name.strip("/ ").lower().removeprefix("r/")
