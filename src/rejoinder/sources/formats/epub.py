"""An EPUB's chapters in reading order, as one document. It has no fixed pages to cite."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from rejoinder.sources.formats.document import Document, Reading, UnreadableError, package
from rejoinder.sources.formats.dublin_core import described, xml_root
from rejoinder.sources.formats.encoding import decoded
from rejoinder.sources.formats.markup import markup_text

_ENCRYPTION = "META-INF/encryption.xml"
# XHTML may close these in their start tag, where an HTML parser would read on for an end tag.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|iframe|textarea)\b[^<>]*/>")


def read(reading: Reading) -> Iterator[Document]:
    archive = package(reading.content())
    contents = _attributes(archive.read("META-INF/container.xml"), "rootfile", "full-path")[0]
    description = archive.read(contents)
    files = {
        item.get("id"): posixpath.join(posixpath.dirname(contents), unquote(item.get("href")))
        for item in xml_root(description).iter("{*}item")
        if "html" in item.get("media-type", "")
    }
    spine = _attributes(description, "itemref", "idref")
    chapters = list(dict.fromkeys(posixpath.normpath(files[n]) for n in spine if n in files))
    if _encrypted(archive).intersection(chapters):
        raise UnreadableError("encrypted", "it is locked by DRM")
    texts = (markup_text(_SELF_CLOSED.sub("", decoded(archive.read(name)))) for name in chapters)
    yield described("\n\n".join(filter(None, texts)), description)


def _encrypted(archive: zipfile.ZipFile) -> set[str]:
    """Many books that are free to read list their fonts here."""
    if _ENCRYPTION not in archive.namelist():
        return set()
    return set(map(unquote, _attributes(archive.read(_ENCRYPTION), "CipherReference", "URI")))


def _attributes(xml: bytes, tag: str, name: str) -> list[str]:
    return [element.get(name, "") for element in xml_root(xml).iter(f"{{*}}{tag}")]
