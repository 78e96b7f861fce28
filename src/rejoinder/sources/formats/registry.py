"""The formats of documents, and how a file's is told."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name

from rejoinder.sources.formats.document import Document, Reading, UnreadableError
from rejoinder.sources.lines import TABLE_SUFFIXES, format_suffix, opened
from rejoinder.store.paths import AnyPath

HEAD_BYTES = 1024


@dataclass(frozen=True)
class Format:
    reader: str  # a module of this package and its function, imported when a file needs it
    suffixes: tuple[str, ...]
    start: bytes | None = None  # a pattern that tells the format where the extension does not

    def read(self, reading: Reading) -> Iterator[Document]:
        documents: Iterator[Document] = resolve_name(f"{__package__}.{self.reader}")(reading)
        return documents


_TEXT = Format("plain:read", (".txt", ".text"))
FORMATS = (
    Format("pdf:read", (".pdf",), rb"%PDF-"),
    Format("word:read", (".docx",)),
    Format("epub:read", (".epub",)),
    Format("markdown:read", (".md", ".markdown")),
    Format("web:read_html", (".html", ".htm", ".xhtml"), rb"(?i)<(!doctype html|html|head)\b"),
    Format("web:read_mhtml", (".mhtml", ".mht")),
    Format("web:read_warc", (".warc",), rb"WARC/\d"),
    Format("tables:read", (".jsonl", ".ndjson", ".json", *TABLE_SUFFIXES), rb'(\[\s*)?\{\s*"'),
    _TEXT,
)
SUFFIXES = {suffix: form for form in FORMATS for suffix in form.suffixes}
UNKNOWN = f"its format is none of {', '.join(SUFFIXES)}"


def format_of(path: AnyPath) -> Format:
    """By the extension. Where that says little, as `.txt` or none does, by how the file starts."""
    named = SUFFIXES.get(format_suffix(path))
    with opened(path) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise UnreadableError("empty", "it is empty")
    if named and named is not _TEXT:
        return named
    head = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    found = next((form for form in FORMATS if form.start and re.match(form.start, head)), named)
    if not found:
        raise UnreadableError("unknown", UNKNOWN)
    return found
