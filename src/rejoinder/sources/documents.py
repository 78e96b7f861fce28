"""News articles, from any of the formats that --news takes."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from rejoinder.errors import UserError
from rejoinder.sources.lines import TABLE_SUFFIXES, format_suffix, opened, read_records, text_field
from rejoinder.sources.pages import MAX_PAGE_BYTES, Page, page_article
from rejoinder.sources.urls import is_web_url, is_within
from rejoinder.sources.warc import read_pages
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import ArticleRow, Row
from rejoinder.store.tally import Tally

MAX_ARTICLE_CHARACTERS = 2_000_000
HEAD_BYTES = 1024
HEAD_RECORDS = 1000

_SUFFIXES = {
    "WARC": (".warc",),
    "HTML": (".html", ".htm", ".xhtml"),
    "records": (".jsonl", ".ndjson", ".json", *TABLE_SUFFIXES),
    "text": (".txt",),
}
_STARTS = {
    "WARC": re.compile(rb"WARC/\d"),
    "HTML": re.compile(rb"<(!doctype html|html|head)\b", re.IGNORECASE),
    "records": re.compile(rb'\{\s*"'),
}
_CITED = {
    "title": ("title",),
    "author": ("author", "authors"),
    "outlet": ("outlet", "source"),
    "date": ("date",),
}
_KNOWN = (
    "WARC (.warc), saved pages (.html), JSON lines (.jsonl), CSV (.csv, .tsv), "
    "Parquet (.parquet) and plain text (.txt), each perhaps compressed"
)


def read_articles(
    path: AnyPath, tally: Tally, max_malformed: float, urls: Sequence[str] = ()
) -> Iterator[ArticleRow]:
    """Rows of ARTICLES. Copies that differ only in spacing or letter case share an id.

    `urls` are the sites to keep. An article with no web address passes that filter.
    """

    def wanted(url: str) -> bool:
        return not urls or not is_web_url(url) or is_within(url, urls)

    for article in _articles(path, tally, max_malformed, wanted):
        if not wanted(article["url"]):
            tally.dropped["other_url"] += 1
        elif len(article["text"]) > MAX_ARTICLE_CHARACTERS:
            tally.dropped["oversized_article"] += 1
        else:
            name = path.name.encode(errors="replace").decode()
            yield ArticleRow(
                article_id=text_id(" ".join(article["text"].lower().split())),
                url=article["url"] or name,
                text=article["text"],
                title=article.get("title"),
                author=article.get("author"),
                outlet=article.get("outlet"),
                date=article.get("date"),
                path=name,
            )


def _articles(
    path: AnyPath, tally: Tally, max_malformed: float, wanted: Callable[[str], bool]
) -> Iterator[Row]:
    name = path.name.encode(errors="replace").decode()  # a file's name need not be UTF-8
    kind = _format(path)
    if kind == "records":
        yield from _records(path, tally, max_malformed)
    elif kind == "text":
        yield {"url": name, "text": _plain_text(path)}
    else:
        for page in read_pages(path, tally, wanted) if kind == "WARC" else [_saved_page(path)]:
            if article := page_article(page, tally):
                yield article | {"url": article["url"] or name}


def _format(path: AnyPath) -> str:
    """By the extension. Where that says little, as `.txt` or none does, by how the file starts."""
    named = next((kind for kind, ends in _SUFFIXES.items() if format_suffix(path) in ends), "")
    if named not in ("", "text"):
        return named
    with opened(path) as file:
        head = file.read(HEAD_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
    found = next((kind for kind, start in _STARTS.items() if start.match(head)), named)
    if head and not found:
        raise UserError(f"--news {path}: unknown format. The known ones are {_KNOWN}.")
    return found or "records"


def _records(path: AnyPath, tally: Tally, max_malformed: float) -> Iterator[Row]:
    def parse(raw: Row) -> Row:
        cited = {
            key: next(
                filter(
                    None,
                    (
                        text_field(raw, name, "").strip()
                        for name in names
                        if not isinstance(raw.get(name), list | dict)
                    ),
                ),
                None,
            )
            for key, names in _CITED.items()
        }
        return {"url": text_field(raw, "url", "").strip(), "text": text_field(raw, "text"), **cited}

    # A folder of pages often has a list of them beside it.
    fields = set().union(*islice(read_records(path, set, Tally(), max_malformed), HEAD_RECORDS))
    if fields and "text" not in fields:
        tally.dropped["file_without_text"] += 1
        tally.warn(f"Skipped {path}: it has no `text` field, only {sorted(fields)[:12]}.")
    else:
        yield from read_records(path, parse, tally, max_malformed)


def _plain_text(path: AnyPath) -> str:
    with opened(path) as raw, io.TextIOWrapper(raw, "utf-8-sig") as file:
        try:
            return file.read(MAX_ARTICLE_CHARACTERS + 1)
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text. Save it as that.") from None


def _saved_page(path: AnyPath) -> Page:
    with opened(path) as file:
        return Page(file.read(MAX_PAGE_BYTES + 1))
