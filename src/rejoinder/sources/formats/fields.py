"""A citation from named fields, by the names that exports, feeds and note-taking programs use."""

import html
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from rejoinder.sources.formats.document import Document, stated, stated_date
from rejoinder.sources.urls import is_web_url

_LINKS = ("url", "link", "href", "permalink", "weburl", "sourceurl", "articleurl", "uri")
_TITLES = ("title", "headline")
_AUTHORS = ("author", "authors", "byline", "creator")
_OUTLETS = ("outlet", "publication", "publisher", "sitename", "source", "site")
_DATES = ("date", "published", "publishedat", "publisheddate", "publishdate", "pubdate", "year")
_SPREADSHEET_DAY = re.compile(r"[2-5]\d{4}(\.\d+)?")  # from 1954 to 2064
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?(\.0)?")  # in seconds or milliseconds, from 2001 to 2033


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """So that `Published At`, `published_at` and `publishedAt` are one field."""
    return re.sub(r"[\W_]", "", name.lower())


def cited_document(text: str, record: Mapping[str, Any], row: int | None = None) -> Document:
    fields = {plain_name(name): value for name, value in record.items()}

    def values(names: Iterable[str]) -> list[str]:
        return [value for name in names if (value := field_text(fields.get(name), ", ").strip())]

    def first(names: Iterable[str]) -> str:
        return html.unescape(next((v for v in values(names) if not is_web_url(v)), ""))

    url = next(iter([*values(_LINKS), *filter(is_web_url, values(["source"]))]), "")
    date = first(_DATES)
    if seconds := _UNIX_TIME.fullmatch(date):
        date = datetime.fromtimestamp(int(seconds[1]), UTC).isoformat()
    elif _SPREADSHEET_DAY.fullmatch(date):
        date = (datetime(1899, 12, 30) + timedelta(float(date))).isoformat()
    title, author, outlet = (stated(first(names)) for names in (_TITLES, _AUTHORS, _OUTLETS))
    return Document(text, url, title, author, outlet, stated_date(date), row)


def field_text(value: Any, separator: str) -> str:
    """A value as text: a list's items joined, and of an object, its `name` or the like."""
    items = value if isinstance(value, list) else [value]
    return separator.join(filter(None, map(_item_text, items)))


def _item_text(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("name") or value.get("text") or value.get("rendered")
    if value is None or isinstance(value, dict | list):
        return ""
    if isinstance(value, bytes):  # some writers of Parquet do not mark text as such
        return value.decode()
    # JSON can spell half of a surrogate pair, which Parquet cannot store.
    return str(value).encode(errors="replace").decode()
