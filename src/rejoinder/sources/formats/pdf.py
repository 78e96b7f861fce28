"""PDF files that have a text layer."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from rejoinder.sources.formats.document import Document, Reading, UnreadableError, stated
from rejoinder.sources.formats.pdf_lines import page_lines
from rejoinder.sources.formats.pdf_paragraphs import paged_text

MAX_PAGES = 5000
LEGIBLE_SHARE = 0.8  # of characters; a font with no map to Unicode gives control codes and symbols

_DATE = re.compile(r"(?:D:)?([12]\d{3})(\d\d)(\d\d)")
_ILLEGIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read(reading: Reading) -> Iterator[Document]:
    with closing(_opened(reading.content())) as pdf:
        if len(pdf) > MAX_PAGES:
            raise UnreadableError("oversized", f"it has more than {MAX_PAGES:,} pages")
        pages = [page_lines(pdf, number) for number in range(len(pdf))]
        title, author, created = map(pdf.get_metadata_value, ("Title", "Author", "CreationDate"))
    text, heading = paged_text(pages, reading.tally)
    if not any(map(str.isalpha, text)):
        raise UnreadableError("scanned", "it has no text layer, so it needs OCR first")
    if len(_ILLEGIBLE.findall(text)) > (1 - LEGIBLE_SHARE) * len(text):
        raise UnreadableError("scanned", "its fonts do not spell their text, so it needs OCR first")
    if blank := sum(not lines for lines in pages):
        reading.tally.dropped["pdf_page_without_text"] += blank
    day = _DATE.match(created)
    yield Document(
        text,
        title=stated(title) or stated(heading),
        author=stated(author),
        date="-".join(day.groups()) if day else None,
    )


def _opened(content: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "it needs a password") from None
        raise UnreadableError("damaged", "it is damaged or cut short, or is no PDF") from None
