"""Word's .docx, with its tracked changes accepted. It has no fixed pages to cite."""

import io
from collections.abc import Iterator

import mammoth

from rejoinder.sources.formats.document import Document, Reading, UnreadableError, package
from rejoinder.sources.formats.dublin_core import described
from rejoinder.sources.formats.markup import blocks, blocks_text, first_heading, parsed

_OLE = b"\xd0\xcf\x11\xe0"  # the container of the old .doc, and of a .docx with a password
_PROPERTIES = "docProps/core.xml"
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Subtitle'] => h2:fresh
p[style-name='Caption'] => figcaption:fresh
p[style-name^='List'] => ul > li:fresh
"""


def read(reading: Reading) -> Iterator[Document]:
    content = reading.content()
    if content.startswith(_OLE):
        raise UnreadableError("encrypted", "it needs a password, or is an old .doc renamed")
    archive = package(content)
    html = mammoth.convert_to_html(
        io.BytesIO(content), style_map=_STYLES, convert_image=lambda _: []
    ).value
    found = blocks(parsed(html))
    properties = archive.read(_PROPERTIES) if _PROPERTIES in archive.namelist() else b"<none/>"
    yield described(blocks_text(found), properties, first_heading(found))
