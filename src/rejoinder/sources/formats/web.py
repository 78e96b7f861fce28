"""A page that a browser saved, alone or in an MHTML archive, or the pages of a crawl."""

import email
from collections.abc import Iterator

from rejoinder.sources.formats.document import Document, Reading, UnreadableError
from rejoinder.sources.lines import opened
from rejoinder.sources.pages import MAX_PAGE_BYTES, Page, page_article
from rejoinder.sources.urls import is_web_url


def read_html(reading: Reading) -> Iterator[Document]:
    with opened(reading.path) as file:
        page = Page(file.read(MAX_PAGE_BYTES + 1))
    if article := page_article(page, reading.tally):
        yield article


def read_mhtml(reading: Reading) -> Iterator[Document]:
    """The first page in the archive is the one that was saved. The rest are its frames."""
    message = email.message_from_bytes(reading.content().lstrip(b"\xef\xbb\xbf \t\r\n"))
    part = next((part for part in message.walk() if "html" in part.get_content_type()), None)
    content = part.get_payload(decode=True) if part else None
    if part is None or not isinstance(content, bytes):
        raise UnreadableError("damaged", "it holds no web page")
    places = (message.get("Snapshot-Content-Location"), part.get("Content-Location"))
    url = next(filter(is_web_url, ("".join(str(place).split()) for place in places)), "")
    if article := page_article(Page(content, url, part.get_content_charset()), reading.tally):
        yield article


def read_warc(reading: Reading) -> Iterator[Document]:
    from rejoinder.sources.warc import read_pages

    for page in read_pages(reading.path, reading.tally, reading.wanted):
        if article := page_article(page, reading.tally):
            yield article
