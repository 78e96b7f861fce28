"""A site's pages, each cut from one of Common Crawl's files by its byte range."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

from rejoinder.errors import UserError
from rejoinder.progress import bar, say
from rejoinder.sources.download.catalogue import Site
from rejoinder.sources.download.client import Client, body
from rejoinder.sources.download.crawl_index import Capture, CrawlIndex
from rejoinder.sources.download.folder import workspace
from rejoinder.sources.download.integrity import MAX_RECORD_BYTES, holds_page
from rejoinder.sources.download.shelf import Shelf
from rejoinder.store.ids import text_id
from rejoinder.store.tally import Tally, listing

FILES = "https://data.commoncrawl.org"
MAX_FAILURES_IN_A_ROW = 20
_WHY_NONE = (
    "Check the spelling and --crawl. A publisher may have barred the crawler, or had its pages "
    "withdrawn. `rejoinder download cc-news` fetches articles from many sites."
)


def download_site(
    client: Client, site: Site, folder: Path, most: int, crawls: Sequence[str] = ()
) -> Path:
    """Fill the site's folder to `most` pages, each address from the newest crawl that has it."""
    target, tally = folder / _folder_name(site), Tally()
    with workspace(target) as work:
        shelf = Shelf(target, work)
        if len(shelf.names) < most:
            say(f"Downloading up to {most:,} pages of {site} from Common Crawl")
            index = CrawlIndex(client, site, work / "index")
            chosen = index.crawls(crawls)
            if not crawls and not shelf.names:
                chosen = _from_first_fruitful(index, chosen)
            captures = (c for crawl in chosen for c in index.captures(crawl, tally))
            try:
                _fill(shelf, client, captures, most, tally)
            except BaseException:
                with suppress(OSError):  # what has come can be used meanwhile
                    Shelf(target, work).bind()  # afresh, since binding may be what was cut short
                raise
        shelf.bind()
    skipped = f" Skipped: {listing(tally.dropped)}." if tally.dropped else ""
    if not shelf.names:
        raise UserError(f"Common Crawl gave no page of {site}.{skipped} {_WHY_NONE}")
    say(f"{site}: {len(shelf.names):,} pages.{skipped}")
    return target


def _from_first_fruitful(index: CrawlIndex, crawls: Sequence[str]) -> list[str]:
    """Tries one crawl of each year, as to ask all would take minutes. Barren years go last."""
    newest_of_year: dict[str, int] = {}
    for place, crawl in enumerate(crawls):
        newest_of_year.setdefault(crawl.rpartition("-")[0], place)
    tally = Tally()
    for place in newest_of_year.values():
        if next(index.captures(crawls[place], tally), None):
            return [*crawls[place:], *crawls[:place]]
        say(f"  {crawls[place]} has no page of {index.site}.")
    skipped = f" Skipped: {listing(tally.dropped)}." if tally.dropped else ""
    raise UserError(
        f"Common Crawl gave no page of {index.site} in the last crawl of any year; --crawl YEAR "
        f"tries all of that year's.{skipped} {_WHY_NONE}"
    )


def _folder_name(site: Site) -> str:
    if not site.path:
        return site.host
    words = re.findall(r"[A-Za-z0-9]+", site.path[:40])
    return "-".join([site.host, *words, text_id(site.path)[:8]])


def _fill(
    shelf: Shelf, client: Client, captures: Iterable[Capture], most: int, tally: Tally
) -> None:
    # A page's name joins the ids of its address and of its content. Either one marks a repeat.
    held = {part for name in shelf.names for part in name.split("-")}
    failures = 0
    with bar("pages", most) as progress:
        for capture in captures:
            ids = text_id(capture.key), text_id(capture.digest)
            if not held.isdisjoint(ids):
                tally.dropped["already_held"] += 1
                failures = 0  # or the scattered failures of an earlier run would count as a row
            elif isinstance(record := _record(client, capture), str):
                tally.dropped[record] += 1
                failures += 1
            else:
                shelf.add("-".join(ids), record)
                held.update(ids)
                failures = 0
            progress.show(len(shelf.names))
            if len(shelf.names) >= most:
                return
            if failures >= MAX_FAILURES_IN_A_ROW:
                raise OSError(
                    f"{failures} pages in a row were gone or damaged, the last in {capture.file}. "
                    "If that lasts, choose other crawls with --crawl."
                )


def _record(client: Client, capture: Capture) -> bytes | str:
    """Or the reason why there is none. Damage gets one more request: it may be the line's."""
    for _ in range(2):
        member = client.persist(partial(_byte_range, client, capture))
        if member is None:
            return "gone"
        if holds_page(member, capture.digest):
            return member
    return "damaged"


def _byte_range(client: Client, capture: Capture) -> bytes | None:
    url = f"{FILES}/{quote(capture.file)}"
    span = f"bytes={capture.offset}-{capture.offset + capture.length - 1}"
    with client.get(url, headers={"Range": span, "Accept-Encoding": "identity"}) as response:
        if response.status_code == 200:
            raise UserError(
                f"{client.shown(url)} came whole, though one page of it was asked for. "
                "The mirror or proxy must pass byte ranges."
            )
        return body(response, MAX_RECORD_BYTES) if response.status_code == 206 else None
