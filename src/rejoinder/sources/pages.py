"""The article on a web page."""

import re
from dataclasses import dataclass
from typing import cast

from lxml.html import HtmlElement
from resiliparse.parse.html import DocumentNode, HTMLTree
from trafilatura import extract_metadata
from w3lib.encoding import html_to_unicode

from rejoinder.sources import nytimes
from rejoinder.sources.formats.article_body import article_blocks
from rejoinder.sources.formats.document import Document, UnreadableError, stated
from rejoinder.sources.formats.markup import blocks_text, markup_text, parsed
from rejoinder.sources.nesting import is_overnested
from rejoinder.sources.urls import is_web_url, url_path
from rejoinder.store.tally import Tally

MAX_PAGE_BYTES = 16 * 2**20
BINARY_HEAD = 1024  # characters, among which a NUL marks a picture, a PDF or an archive
SLUG_HYPHENS = 3  # an address that ends in so many words spells out one article's headline
HEADLINE_WORDS = 4  # fewer are an entry in a menu
FRONT_HEADLINES = 5
TEASER_WORDS = 60

_SAVED_FROM = re.compile(r"(?:<!-- saved from url=\(\d+\)|SingleFile\s+url: )(\S+)")
_HOME = re.compile(r"/((index|default)\.\w+)?")


@dataclass(frozen=True)
class Page:
    content: bytes
    url: str = ""  # where it was fetched from, if that is known
    charset: str | None = None  # as its server gave it


def page_article(page: Page, tally: Tally) -> Document | None:
    """The page's article. One that is no article is counted, under what it is."""
    if len(page.content) > MAX_PAGE_BYTES:
        tally.dropped["oversized_page"] += 1
        return None
    html = page_html(page)
    if "\0" in html[:BINARY_HEAD]:
        tally.dropped["binary_page"] += 1
        return None
    if is_overnested(html):
        tally.dropped["overnested_page"] += 1
        return None
    document = cast(DocumentNode, HTMLTree.parse(html).document)  # a parsed tree always has one
    url = page.url or _stated_url(document, html)
    try:
        root = parsed(html)
    except UnreadableError:
        tally.dropped["overnested_page"] += 1
        return None
    about = extract_metadata(root, extensive=False)  # a wider search finds any date on the page
    if nytimes.is_times(document, url):
        reason = nytimes.other_kind(document, url)
        text = "" if reason else _times_body(document, root, tally)
    else:
        text = blocks_text(article_blocks(root))
        reason = "section_front" if _is_front(document, url, text) else None
    if reason or not text:
        tally.dropped[reason or "page_without_text"] += 1
        return None
    title, author, outlet = map(stated, (about.title, about.author, about.sitename))
    return Document(text, url, title, author, outlet, about.date)


def page_html(page: Page) -> str:
    """As a browser decodes it: by its byte-order mark, its server, its <meta>, or else a guess."""
    served = f"text/html; charset={page.charset}" if page.charset else None
    return html_to_unicode(served, page.content)[1]


def _times_body(document: DocumentNode, root: HtmlElement, tally: Tally) -> str:
    parts = (f"<div>{part.html}</div>" for part in nytimes.body_elements(document))
    if text := markup_text("".join(parts)):
        return text
    tally.counted["unknown_nytimes_layout"] += 1
    return blocks_text(article_blocks(root))


def _stated_url(document: DocumentNode, html: str) -> str:
    addresses = (
        _attribute(document, 'link[rel~="canonical" i]', "href"),
        _attribute(document, 'meta[property="og:url" i]', "content"),
        *_SAVED_FROM.findall(html[:BINARY_HEAD]),
    )
    return next(filter(is_web_url, addresses), "")


def _attribute(document: DocumentNode, selector: str, name: str) -> str:
    element = document.query_selector(selector)
    return (element.get_attribute(name) or "").strip() if element else ""


def _is_front(document: DocumentNode, url: str, text: str) -> bool:
    """A home page, or linked headlines with little under each."""
    path = url_path(url) if url else ""
    kind = _attribute(document, 'meta[property="og:type" i]', "content")
    if kind.lower() == "article" or path.rstrip("/").rpartition("/")[2].count("-") >= SLUG_HYPHENS:
        return False
    if "?" not in url and _HOME.fullmatch(path):
        return True
    links = document.query_selector_all(":is(h2, h3, h4) > a, a :is(h2, h3, h4)")
    headlines = sum(len((link.text or "").split()) >= HEADLINE_WORDS for link in links)
    return headlines >= FRONT_HEADLINES and len(text.split()) < TEASER_WORDS * headlines
