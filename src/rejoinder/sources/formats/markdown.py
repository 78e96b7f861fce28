"""Markdown, with what its YAML front matter says of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from markdown_it import MarkdownIt

from rejoinder.sources.formats.document import MAX_UNPACKED_BYTES, Document, Reading
from rejoinder.sources.formats.encoding import decoded
from rejoinder.sources.formats.fields import cited_document
from rejoinder.sources.formats.markup import blocks, blocks_text, first_heading, parsed

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n([\w-]+ ?:.{0,20000}?)\n(?:---|\.\.\.)[ \t]*$", re.S | re.M
)
# Footnote marks, highlights and the brackets of wiki links, none of which CommonMark has.
_EXTENSIONS = re.compile(
    r"\[\^[\w-]{1,40}\](?:: )?|!?\[\[(?:[^\[\]|\n]{1,200}\|)?|\]\]|\B==\b|==\B"
)
# On a Mac, the key for "#" can turn the next space into a no-break one, which CommonMark refuses.
_UNBROKEN_MARK = re.compile(r"^( *(?:#{1,6}|[-*>]))\u00a0", re.MULTILINE)


def read(reading: Reading) -> Iterator[Document]:
    text = decoded(reading.content(MAX_UNPACKED_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    front = _FRONT_MATTER.match(text)
    body = _EXTENSIONS.sub("", text[front.end() :] if front else text)
    body = _UNBROKEN_MARK.sub(r"\1 ", body)
    # People indent prose, so an indent is no code block.
    html = MarkdownIt("js-default", {"html": True}).disable("code").render(body)
    found = blocks(parsed(html))
    document = cited_document(blocks_text(found), _fields(front[1]) if front else {})
    yield replace(document, title=document.title or first_heading(found))


def _fields(front_matter: str) -> dict[str, Any]:
    import yaml

    with suppress(yaml.YAMLError):  # the note is still worth reading
        fields = yaml.load(front_matter, yaml.BaseLoader)  # which makes only strings and lists
        if isinstance(fields, dict):
            return fields
    return dict(re.findall(r"^(\w+): *(.+)", front_matter, re.MULTILINE))
