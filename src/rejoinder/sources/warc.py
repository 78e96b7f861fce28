"""The web pages in a WARC file, such as Common Crawl's."""

from collections.abc import Callable, Iterator
from typing import BinaryIO, cast

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from rejoinder.sources.lines import opened
from rejoinder.sources.pages import MAX_PAGE_BYTES, Page
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_BOOKKEEPING = (WarcRecordType.warcinfo, WarcRecordType.request, WarcRecordType.metadata)


def read_pages(path: AnyPath, tally: Tally, wanted: Callable[[str], bool]) -> Iterator[Page]:
    """One record at a time. Those whose URL is not `wanted` are never decoded."""
    with opened(path) as file:
        for record in _whole_records(cast(BinaryIO, file)):
            url = (record.headers.get("WARC-Target-URI") or "").strip("<>")  # wget adds these
            if record.record_type in _BOOKKEEPING:
                tally.counted["warc_bookkeeping_records"] += 1
            elif not wanted(url):
                tally.dropped["other_url"] += 1
            elif isinstance(page := _page(record, url), Page):
                yield page
            else:
                tally.dropped[page] += 1


def _whole_records(file: BinaryIO) -> Iterator[WarcRecord]:
    """The parser takes the end of the file for the end of a record, so the length is checked."""
    for record in ArchiveIterator(file, parse_http=False, stream_detect=False):
        if not (record.headers.get("Content-Length") or "").isdecimal():
            raise EOFError
        length = record.content_length
        if length > MAX_PAGE_BYTES:
            yield record
            read = record.consume()
        else:
            record.set_bytes_content(content := record.reader.read())
            read = len(content)
            yield record
        if read < length:
            raise EOFError


def _page(record: WarcRecord, url: str) -> Page | str:
    """The record's page, or the reason why it has none."""
    if record.record_type != WarcRecordType.response or not record.is_http:
        return "non_html_record"
    if record.content_length > MAX_PAGE_BYTES:
        return "oversized_page"
    try:
        record.parse_http(auto_decode="all", quirks_mode=True)
        if record.http_headers.status_code != 200:
            return "non_200_record"
        if (record.http_content_type or "").lower() not in _HTML_TYPES:
            return "non_html_record"
        return Page(record.reader.read(MAX_PAGE_BYTES + 1), url, record.http_charset)
    except OSError:  # the record is in memory by now, so the fault is its server's
        return "undecodable_record"
