"""Plain text. Where form feeds end its pages, as pdftotext writes them, they are cited."""

from collections.abc import Iterator

from rejoinder.sources.formats.document import MAX_UNPACKED_BYTES, Document, Reading
from rejoinder.sources.formats.encoding import decoded
from rejoinder.text.running_heads import body_lines
from rejoinder.text.wrapping import PAGE_BREAK


def read(reading: Reading) -> Iterator[Document]:
    text = decoded(reading.content(MAX_UNPACKED_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    if PAGE_BREAK in text:
        pages = [page.split("\n") for page in text.split(PAGE_BREAK)]
        bodies = (
            "\n".join(page[kept]) for page, kept in zip(pages, body_lines(pages), strict=True)
        )
        text = f"\n\n{PAGE_BREAK}\n\n".join(bodies)
    yield Document(text)
