"""From a forum's markup to plain paragraphs."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rejoinder.text.tokens import URL

# Only with its semicolon: html.unescape alone would read "this&nothing" as holding "&not".
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,31});", re.IGNORECASE)
_QUOTE_TAG = re.compile(r"[\[<](/?)(?:block)?quote(?:=[^\]>\n]{0,100}[\]>]?|[\]>])", re.IGNORECASE)
_TAGS = "em|strong|font|color|size|center|list|img|url|span|sup|sub"
# A lone [i] or [b] is an editor's bracket, as in "[i]t is so".
_LETTER_TAG = re.compile(r"\[([biu])\](?!\()(?=.{0,2000}?\[/\1\])|\[/[biu]\]", re.I | re.DOTALL)
_BREAK_TAG = re.compile(r"</?(?:br|p|div)(?: \w+=[^>\n]{0,300}| ?/)?>", re.IGNORECASE)
_INNER_STARS = re.compile(r"\*(?<=\w\*)\**(?=\w)")  # a masked word or a product, not emphasis
_STYLE_TAG = re.compile(
    rf"\[/?(?:{_TAGS})(?:=[^\]\n]{{0,300}})?\](?!\()"
    rf"|</?(?:{_TAGS}|[abiu])(?: \w+=[^>\n]{{0,300}}| ?/)?>",
    re.IGNORECASE,
)
_SHOUT_THEN_LINK = re.compile(r"!(?<=\w!)(?=\[[^\]\n]{0,300}\]\(https?:)")  # which is no image
_ATTRIBUTED = re.compile(r"(?:quote: ?)?originally posted by\b", re.IGNORECASE)
_SPOILER = re.compile(r">!([^\n]{0,2000}?)!<")
_URL = re.compile(r"\b(?:https?://|www\.)(?:\([^\s()]*\)|[^\s<>()\[\]\"])*(?<![.,;:!?'])", re.I)
# Reddit's own dialect, and emphasis that CommonMark leaves unmatched.
_LEFTOVER = re.compile(
    r"(?=[\^#*~\u200b\ufeff])"  # most places are then ruled out by one test
    r"(?:(?<![\w)])\^+|^#+(?=[^\W\d])|(?<![\w*])\*{2,}|\*{2,}(?![\w*])|~~|[\u200b\ufeff])"
)
# A line between blank ones, perhaps quoted, with no mark that Markdown reads.
_PROSE = re.compile(r"(?:\A|\n\n)(> ?)?([A-Za-z\"'(][^\n\r\0\\`*_~\[<&]*+)(?=\n\n|\n?\Z)")
_FOOTER = re.compile(
    r"(?:Hello,? users of CMV! )?This is a footnote from (?:your|the CMV) moderators"
    r".*?(?:Happy CMVing!\**|$)",
    re.IGNORECASE,
)
_QUOTED_FOOTER = re.compile(r"^\**Hello,? users of CMV!.*?(?:Happy CMVing!\**|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Paragraph:
    text: str
    quoted: bool


def unescape(text: str) -> str:
    """Resolve entities, however many times their ampersand was escaped, and join accents."""
    return unicodedata.normalize("NFC", _ENTITY.sub(_resolve, text))


def _resolve(entity: re.Match[str]) -> str:
    plain = html.unescape(f"&{entity[1]};")
    return plain if len(plain) <= 2 else f"&{entity[1]};"


def plain_line(text: str) -> str:
    """Text that has no markup, on one line, with each URL as one token."""
    text = unescape(text)
    may_link = "://" in text or "www." in text.lower()
    return " ".join((_URL.sub(URL, text) if may_link else text).split())


def paragraphs(markup: str) -> list[Paragraph]:
    """Each paragraph, heading and list item, without markup or ChangeMyView's footer."""
    found = []
    for part, in_quote_tag in _split_at_quote_tags(_as_markdown(unescape(markup))):
        for words, in_blockquote in _blocks(part):
            quoted = in_quote_tag or in_blockquote
            if text := _without_footer(plain_line(_LEFTOVER.sub("", words)), quoted):
                found.append(Paragraph(text, quoted or bool(_ATTRIBUTED.match(text))))
    return found


def _blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    """As `_parsed_blocks`, but plain prose, which is most of a debate, skips the slow parser."""
    reaches_past_blank_lines = any(mark in markdown for mark in ("```", "~~~", "]:"))
    start = 0
    for prose in () if reaches_past_blank_lines else _PROSE.finditer(markdown):
        yield from _parsed_blocks(markdown[start : prose.start()])
        yield prose[2], bool(prose[1])
        start = prose.end()
    yield from _parsed_blocks(markdown[start:])


def _parsed_blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    """The words of each block, and whether it is quoted."""
    depth = 0
    for token in _markdown().parse(markdown) if markdown.strip() else ():
        if token.tag == "blockquote":
            depth += token.nesting
        elif token.type in ("inline", "fence"):
            yield _words(token), depth > 0


def _without_footer(text: str, quoted: bool) -> str:
    text = _QUOTED_FOOTER.sub("", text) if quoted else text
    return (_FOOTER.sub("", text) if "footnote" in text.lower() else text).strip()


def _as_markdown(markup: str) -> str:
    markup = _BREAK_TAG.sub(lambda tag: "\n" if "br" in tag[0][:4].lower() else "\n\n", markup)
    markup = _SPOILER.sub(r"\1", _STYLE_TAG.sub("", _LETTER_TAG.sub("", markup)))
    markup = _SHOUT_THEN_LINK.sub(r"\\! ", markup)
    return _INNER_STARS.sub(lambda stars: r"\*" * len(stars[0]), markup)


@cache
def _markdown() -> MarkdownIt:
    # People indent prose, so an indent is no code block.
    return MarkdownIt("js-default").disable("code")


def _split_at_quote_tags(markup: str) -> list[tuple[str, bool]]:
    """Forums write [quote]...[/quote]. An unclosed tag quotes all that follows it."""
    first, *rest = _QUOTE_TAG.split(markup)
    parts, depth = [(first, False)], 0
    for closing, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if closing else depth + 1
        parts.append((part, depth > 0))
    return parts


def _words(token: Token) -> str:
    if token.type.endswith("break") or token.type == "image":  # Reddit's are named gif or img
        return " "
    return "".join(map(_words, token.children)) if token.children else token.content
