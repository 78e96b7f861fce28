"""Small files in each format of documents, written without the libraries that read them."""

import io
import zipfile
from dataclasses import replace
from html import escape

from rejoinder.corpus.passages import article_passages
from rejoinder.sources.documents import read_articles
from rejoinder.store.tally import Tally
from rejoinder.text.quotable import quotable_sentences

DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
ABOUT = (
    "<dc:title>Ferries</dc:title><dc:creator>Ida Roe</dc:creator>"
    "<dc:date>2021-03-04T10:00:00Z</dc:date>"
)


def quoted(path, settings):
    """Each quotable sentence of a file, with its page."""
    keeping = replace(settings.passages, min_article_words=1)
    return [
        (sentence, passage["page"])
        for article in read_articles(path, Tally(), 0)
        for passage in article_passages(article, Tally(), keeping)
        for sentence in quotable_sentences(passage["text"])
    ]


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def docx(*paragraphs):
    body = "".join(f"<w:p>{runs}</w:p>" for runs in paragraphs)
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    return zipped({"word/document.xml": document, "docProps/core.xml": f"<p {DC}>{ABOUT}</p>"})


def epub(*chapters, more=()):
    numbers = range(len(chapters))
    kind = 'media-type="application/xhtml+xml"'
    items = "".join(f'<item id="c{n}" href="c%20{n}.xhtml" {kind}/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    pages = [f"<html><head><title/></head><body>{body}</body></html>" for body in chapters]
    return zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="book/all.opf"/></c>',
            "book/all.opf": f"<package {DC}>{ABOUT}{items}{spine}</package>",
            **{f"book/c {n}.xhtml": pages[n] for n in reversed(numbers)},
            **dict(more),
        }
    )


def pdf(*pages, trailer=""):
    """A page is a list of (x, y, size, text), set in Courier, whose letters are 0.6 em wide."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    font = "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>",
        "<</Title(Ferries)/Author(Ida Roe)/CreationDate(D:20210304100000)>>",
    ]
    for page in pages:
        drawn = "\n".join(
            f"BT /F {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET"
            for x, y, size, text in page
        )
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F{font}>>>>{contents}>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    content, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, start=1):
        table += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{trailer}>>"
    return f"{content}{table}{end}\nstartxref\n{len(content)}\n%%EOF".encode()


def column(lines, x=50, top=700, size=10):
    return [(x, top - 1.2 * size * n, size, line) for n, line in enumerate(lines)]
