"""Articles, from a file in any format of documents. No file's fault ends the reading of others."""

from collections.abc import Iterator, Sequence

from rejoinder.errors import UserError
from rejoinder.sources.formats.document import Document, Reading, UnreadableError
from rejoinder.sources.formats.registry import format_of
from rejoinder.sources.lines import MalformedError
from rejoinder.sources.urls import is_web_url, is_within
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath
from rejoinder.store.s3 import is_store_fault
from rejoinder.store.schemas import ArticleRow
from rejoinder.store.tally import Tally, listing

MAX_ARTICLE_CHARACTERS = 16_000_000  # about 5,000 pages


def read_articles(
    path: AnyPath,
    tally: Tally,
    max_malformed: float,
    urls: Sequence[str] = (),
    *,
    name: str = "",
    text_field: str = "",
    strict: bool = False,
) -> Iterator[ArticleRow]:
    """The file's articles. Copies that differ only in spacing or letter case share an id.

    `name` is how the file is cited: give the one from `cited_names`. `urls` and `text_field`
    are the settings of those names in `passages`.

    A file that gives no article ends up in `tally.skipped`, under its name, with the reason. So
    does a table or a crawl that is damaged partway, whose earlier articles are kept. With
    `strict`, a table with too many malformed rows is an error instead.
    """
    name = (name or path.name).encode(errors="replace").decode()  # a name need not be UTF-8

    def wanted(url: str) -> bool:
        return not urls or not is_web_url(url) or is_within(url, urls)

    before, count = tally.dropped.copy(), 0
    try:
        for document in format_of(path).read(
            Reading(path, tally, max_malformed, text_field, wanted)
        ):
            flaw = _flaw(document.text) if wanted(document.url) else "other_url"
            if flaw:
                tally.dropped[flaw] += 1
            else:
                count += 1
                yield _article(document, name)
    except Exception as error:  # the formats' libraries raise all kinds for a damaged file
        if is_store_fault(error) or isinstance(error, ImportError | MemoryError):
            raise  # the file may be sound
        if strict and isinstance(error, MalformedError):
            raise
        kind = error.kind if isinstance(error, UnreadableError) else "damaged"
        tally.dropped[f"file_{kind}"] += 1
        kept = f" (its first {count:,} articles were read)" if count else ""
        tally.skipped[name] = _reason(error) + kept
        tally.warn(f"Skipped {name}: {tally.skipped[name]}.")
    else:
        if not count:
            tally.skipped[name] = (
                f"it holds no article ({listing(tally.dropped - before) or 'no rows'})"
            )


def _flaw(text: str) -> str | None:
    if len(text) > MAX_ARTICLE_CHARACTERS:
        return "oversized_article"
    return None if text.strip() else "empty_article"


def _reason(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error).rstrip(".")
    return f"it is damaged ({str(error)[:200].rstrip('.') or type(error).__name__})"


def _article(document: Document, name: str) -> ArticleRow:
    return ArticleRow(
        article_id=text_id(" ".join(document.text.lower().split())),
        url=document.url or (f"{name}, row {document.row}" if document.row else name),
        text=document.text,
        title=document.title,
        author=document.author,
        outlet=document.outlet,
        date=document.date,
        path=name,
    )
