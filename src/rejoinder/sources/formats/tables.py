"""An article in each row of CSV, Parquet, JSON lines or a JSON array."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from rejoinder.sources import lines
from rejoinder.sources.formats.document import Document, Reading, UnreadableError
from rejoinder.sources.formats.fields import cited_document, field_text, plain_name
from rejoinder.sources.json_values import json_items
from rejoinder.sources.tabular import NumberedRows, csv_rows

TEXT_FIELDS = ("text", "body", "content")
HEAD_BYTES = 2**20
HEAD_RECORDS = 1000
MAX_JSON_CHARACTERS = 2**27  # of one value, which may be an object around all the articles

Record = dict[str, Any] | ValueError

_TAGS = "p|div|a|span|b|i|em|strong|li|h[1-6]|blockquote|sup|sub|del|s|u|td|font|pre"
_MARKUP = re.compile(rf"<(?:/(?:{_TAGS})>|(?:br|p|li) ?/?>|(?:img|p|br) \w+=)", re.IGNORECASE)


def read(reading: Reading) -> Iterator[Document]:
    names = [plain_name(reading.text_field)] if reading.text_field else TEXT_FIELDS
    records = _records(reading, names)
    head = list(islice(records, HEAD_RECORDS))
    fields = {name for _, record in head if isinstance(record, dict) for name in record}
    if fields and not set(names) & set(map(plain_name, fields)):
        # A folder of pages often has a list of them beside it.
        raise UnreadableError(
            "without_text",
            f"it has no field named {reading.text_field or ' or '.join(names)}, only "
            f"{sorted(fields)[:12]}. Name the one to read with --set passages.text_field=NAME",
        )
    numbered = enumerate(chain(head, records), start=1)
    yield from lines.parse_each(
        reading.path,
        ((line, (row, record)) for row, (line, record) in numbered),
        lambda pair: _document(*pair, names),
        reading.tally,
        reading.max_malformed,
        "Each article must be a JSON object, or a row under a header that names the columns.",
    )


def _document(row: int, record: Record, names: Sequence[str]) -> Document:
    if isinstance(record, ValueError):
        raise record
    fields = {plain_name(name): value for name, value in record.items()}
    texts = [field_text(fields[name], "\n\n") for name in names if fields.get(name) is not None]
    if not texts:
        raise ValueError(f"no `{names[0]}` field")
    text = next(filter(str.strip, texts), "")
    if _MARKUP.search(text):
        from rejoinder.sources.formats.markup import markup_text

        # Tags that only style words leave the paragraphs to the line breaks.
        has_blocks = re.search(r"<(p|div|br|li)\b", text, re.IGNORECASE)
        text = markup_text(text if has_blocks else f"<pre>{text}</pre>")
    return cited_document(text, record, row)


def _records(reading: Reading, names: Sequence[str]) -> NumberedRows:
    suffix = lines.format_suffix(reading.path)
    if suffix == ".parquet":
        yield from lines.table_rows(reading.path, parquet=True)
        return
    with lines.opened(reading.path) as file:
        head = file.read(HEAD_BYTES)
    if suffix in lines.TABLE_SUFFIXES:
        from rejoinder.sources.formats.encoding import encoding_of

        encoding = encoding_of(_whole_characters(head)).replace("utf_8", "utf-8-sig")
        with lines.opened(reading.path) as file:
            yield from csv_rows(file, lines.MAX_LINE_CHARACTERS, encoding, names)
        return
    for line, value in _json_values(reading, head):
        for item in _unwrapped(value, names):
            yield line, item if isinstance(item, dict | ValueError) else ValueError("not an object")


def _whole_characters(head: bytes) -> bytes:
    """The start of a longer file may end inside a character."""
    end = len(head)
    while len(head) == HEAD_BYTES and end and not head[end - 2 : end].isascii():
        end -= 2
    return head[:end]


def _json_values(reading: Reading, head: bytes) -> Iterator[tuple[int, Any]]:
    """JSON lines are read one by one, so that a bad line spoils no other."""
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, "ignore").lstrip()
    if re.match(r"\[|\{[ \t]*[\r\n]|\{[^\r\n]*[\[{,][ \t]*[\r\n]+[ \t]", start):
        with lines.opened(reading.path) as raw, io.TextIOWrapper(raw, encoding) as file:
            try:
                yield from json_items(file, MAX_JSON_CHARACTERS, members=False)
            except UnicodeError:
                raise UnreadableError("damaged", "it is not UTF-8, as JSON must be") from None
        return
    for number, line in lines.read_lines(reading.path, encoding=encoding):
        try:
            yield number, lines.json_object(line)
        except ValueError as error:
            yield number, error


def _unwrapped(value: Any, names: Sequence[str]) -> list[Any]:
    """The articles of an object such as {"status": "ok", "articles": [...]}, or else the value."""

    def is_article(item: Any) -> bool:
        return isinstance(item, dict) and any(plain_name(name) in names for name in item)

    if not isinstance(value, dict) or is_article(value):
        return [value]
    lists = (items for items in value.values() if isinstance(items, list))
    return [item for items in lists if any(map(is_article, items)) for item in items] or [value]
