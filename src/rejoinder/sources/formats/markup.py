"""The blocks of text in HTML, as a reader sees them. Word, EPUB and Markdown come this way too."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from rejoinder.sources.formats.document import UnreadableError, stated
from rejoinder.text.prose import in_quotation
from rejoinder.text.superscripts import superscript
from rejoinder.text.wrapping import BULLET, as_heading, break_ends_paragraph

QUOTATION_LINES = 30
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_BLOCKS = HEADINGS | {
    *("address", "article", "blockquote", "body", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "footer", "form", "header", "hr", "legend", "li", "main", "ol", "p", "pre"),
    *("section", "summary", "table", "td", "th", "tr", "ul", "aside", "caption"),
}
_UNSEEN = {
    *("script", "style", "template", "noscript", "title", "svg", "iframe", "select", "textarea"),
    *("del", "s", "strike", "rt", "rp", "annotation", "nav", "figure", "figcaption"),
}
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|line-through", re.IGNORECASE)
_UNSEEN_CLASS = re.compile(r"\b(sr-only|visually-?hidden|screen-reader-text|sidenote)\b")
_NOTE_LINK = re.compile(r"[\[(]\d{1,3}[\])]|[*\u2020\u2021\u2191\u21a9]\W?")
_BREAK = "\0"  # stands for <br>; no parsed text holds it


@dataclass(frozen=True)
class Block:
    text: str
    tag: str  # of the element that holds it, or "li" anywhere in a list item
    is_link: bool  # mostly


@dataclass
class _Open:
    """The block that is being read."""

    parts: list[str] = field(default_factory=list)
    linked: int = 0  # characters
    bold: set[str] = field(default_factory=set)


def parsed(html: str) -> HtmlElement:

    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser reads on past these end tags, and lxml does not.
    html = re.sub(r"(?i)</(?:body|html)\s*>|\0", "", html)
    root = document_fromstring(f"{html}<p></p>".encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise UnreadableError("oversized", "its markup is nested too deeply")
    return root


def blocks(root: HtmlElement) -> list[Block]:
    """In reading order. The tree is left with the same words: no deletions or footnote marks."""
    found: list[Block] = []
    block, holders = _Open(), ["body"]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, is_start = element.tag, event == "start"
        if _is_unseen(element):
            if is_start:
                walk.skip_subtree()
            else:
                _respell(element, "")
        elif tag in _BLOCKS:
            if block.parts:
                found += _closed(block, holders[-1])
                block = _Open()
            if is_start:
                holders.append(holders[-1] if holders[-1] in ("li", "pre", *HEADINGS) else tag)
            else:
                holders.pop()
            if is_start and element.text:
                block.parts.append(element.text)
        elif _inline(element, is_start, block):
            walk.skip_subtree()
        if not is_start and element.tail:
            block.parts.append(element.tail)
    return found


def _is_unseen(element: HtmlElement) -> bool:
    """A hidden block stays, as it is often the rest of the article, behind a button."""
    if element.tag in _UNSEEN or "pagebreak" in element.get("epub:type", ""):
        return True
    return element.tag not in _BLOCKS and bool(
        element.get("hidden") is not None
        or _UNSEEN_STYLE.search(element.get("style", ""))
        or _UNSEEN_CLASS.search(element.get("class", ""))
    )


def _inline(element: HtmlElement, is_start: bool, block: _Open) -> bool:
    """Add the element's own text to the block. Returns whether its children are dealt with."""
    tag = element.tag
    if tag == "q":
        block.parts.append("\u201c" if is_start else "\u201d")
    if not is_start:
        return False
    if tag == "br":
        block.parts.append(_BREAK)
    elif tag == "sup":
        is_linked = element.find(".//a") is not None or element.getparent().tag == "a"
        raised = superscript("".join(block.parts[-3:]), element.text_content())
        _respell(element, "" if is_linked else raised)
        block.parts.append(element.text)
        return True
    elif tag == "a":
        words = element.text_content().strip()
        is_note = "noteref" in element.get("epub:type", "") + element.get("role", "")
        if is_note or ("#" in element.get("href", "") and _NOTE_LINK.fullmatch(words)):
            _respell(element, "")
            return True
        block.linked += len(words)
    elif tag in ("b", "strong"):
        block.bold.add(" ".join(element.text_content().split()))
    block.parts.append(element.text or "")
    return False


def _respell(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def _closed(block: _Open, tag: str) -> list[Block]:
    text = "".join(block.parts)
    if tag == "pre":
        paragraphs = [text.replace(_BREAK, "\n").strip()]
    else:
        lines = [" ".join(line.split()) for line in text.split(_BREAK)]
        paragraphs = [" ".join(lines).strip()] if tag in HEADINGS else _at_breaks(lines, block.bold)
    is_link = 2 * block.linked > sum(map(len, paragraphs))
    return [Block(paragraph, tag, is_link) for paragraph in paragraphs if paragraph]


def _at_breaks(lines: Sequence[str], bold: set[str]) -> list[str]:
    """A <br> that only wraps a sentence is a space, or after a hyphen is left for `unwrapped`."""
    parts, start = [lines[0]], 0
    for above, below in pairwise(lines):
        is_quoting = in_quotation(parts[max(start, len(parts) - 2 * QUOTATION_LINES) :])
        if not (above and below) or (
            not is_quoting and break_ends_paragraph(above, below, above in bold)
        ):
            parts.append(_BREAK)
            start = len(parts)
        else:
            parts.append("\n" if above.endswith(("-", "\u00ad")) else " ")
        parts.append(below)
    return "".join(parts).split(_BREAK)


def blocks_text(found: Iterable[Block]) -> str:
    return "\n\n".join(map(_marked, found))


def _marked(block: Block) -> str:
    if block.tag in HEADINGS:
        return as_heading(block.text)
    is_bare_item = block.tag == "li" and not BULLET.match(block.text)
    return f"\u2022 {block.text}" if is_bare_item else block.text


def markup_text(html: str) -> str:
    return blocks_text(blocks(parsed(html)))


def first_heading(found: Sequence[Block]) -> str | None:
    return stated(found[0].text) if found and found[0].tag in HEADINGS else None
