"""Common Crawl's index: which crawls there are, and where each one keeps a site's pages."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.errors import UserError
from rejoinder.sources.download.catalogue import Site
from rejoinder.sources.download.client import Client, PassingError, body
from rejoinder.sources.download.integrity import MAX_RECORD_BYTES
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import text_id
from rejoinder.store.tally import Tally

INDEX = "https://index.commoncrawl.org"
MAX_ANSWER_BYTES = 2**27  # a sheet of 15,000 lines is under a tenth of this
SHEETS_AT_ONCE = 20
_WARC_CRAWL = re.compile(r"CC-MAIN-\d{4}-\d{2}")  # the three oldest, named otherwise, are ARC files
_HTML = ("text/html", "application/xhtml+xml")

Document = dict[str, Any]


class Capture(NamedTuple):
    key: str  # the address, without its scheme or www
    digest: str
    file: str
    offset: int
    length: int


@dataclass(frozen=True)
class CrawlIndex:
    """The index answers in pages of lines, here called sheets to tell them from a site's pages."""

    client: Client
    site: Site
    cache: Path  # a crawl is finished when published, so nothing is asked twice

    def crawls(self, wanted: Sequence[str]) -> list[str]:
        """Newest first. Each of `wanted` is a crawl's id or a year; none stands for all."""
        listed = self._ask("collinfo.json", {}, _crawl_ids)["ids"]
        known = sorted(filter(_WARC_CRAWL.fullmatch, listed), reverse=True)
        chosen: set[str] = set()
        for name in wanted:
            start = f"CC-MAIN-{name.upper().removeprefix('CC-MAIN-')}-"
            if not (matches := [crawl for crawl in known if f"{crawl}-".startswith(start)]):
                raise UserError(
                    f"--crawl {name}: no such crawl in WARC files. Give a year, or an id such as "
                    f"{', '.join(known[:3])}; {INDEX} lists them."
                )
            chosen.update(matches)
        return sorted(chosen, reverse=True) or known

    def captures(self, crawl: str, tally: Tally) -> Iterator[Capture]:
        """In a fixed, shuffled order: in the index's own, a limit would keep one corner."""
        count = self._cached(crawl, "showNumPages", "true", _sheet_count)["sheets"]
        numbers = sorted(map(str, range(count)), key=text_id)
        for at in range(0, count, SHEETS_AT_ONCE):
            captures: list[Capture] = []
            for number in numbers[at : at + SHEETS_AT_ONCE]:
                sheet = self._cached(crawl, "page", number, _sheet)
                captures += map(Capture._make, sheet["captures"])
                tally.dropped.update(sheet["dropped"])
            yield from sorted(captures, key=lambda capture: text_id(capture.key))

    def _cached(
        self, crawl: str, key: str, value: str, parse: Callable[[bytes], Document]
    ) -> Document:
        path = self.cache / crawl / f"{key}-{value}.json"
        if not path.exists():
            scope = "prefix" if self.site.path else "domain"
            query = {"url": str(self.site), "matchType": scope, "output": "json", key: value}
            write_document(path, self._ask(f"{crawl}-index", query, parse))
        return read_document(path)

    def _ask(
        self, endpoint: str, query: Mapping[str, str], parse: Callable[[bytes], Document]
    ) -> Document:
        url = f"{INDEX}/{endpoint}"

        def attempt() -> Document:
            # The index is one small server, and asks for more room than the files do.
            with self.client.get(url, query, pauses=2) as response:
                content = body(response, MAX_ANSWER_BYTES)
            if response.status_code != 200:
                if b"no captures found" not in content.lower():
                    raise OSError(f"{self.client.shown(url)} answered {response.status_code}.")
                content = b""
            try:
                return parse(content)
            except (ValueError, TypeError, KeyError) as error:  # under load it stops in mid-line
                raise PassingError(f"{self.client.shown(url)} sent an unreadable answer") from error

        return self.client.persist(attempt)


def _crawl_ids(content: bytes) -> Document:
    return {"ids": [str(crawl["id"]) for crawl in json.loads(content)]}


def _sheet_count(content: bytes) -> Document:
    return {"sheets": int(json.loads(content)["pages"]) if content else 0}


def _sheet(content: bytes) -> Document:
    captures, tally = [], Tally()
    for line in filter(bytes.strip, content.split(b"\n")):
        capture = _capture(dict(json.loads(line)))
        if isinstance(capture, str):
            tally.dropped[capture] += 1
        else:
            captures.append(capture)
    return {"captures": captures, "dropped": tally.dropped}


def _capture(line: Document) -> Capture | str:
    """Or the reason why it is not worth a request. Older crawls detect no type or language."""
    if str(line.get("status")) != "200":
        return "not_200"
    if not str(line.get("mime-detected") or line.get("mime")).lower().startswith(_HTML):
        return "not_html"
    if not str(line.get("languages") or "eng").startswith("eng"):
        return "not_english"
    try:
        place = line["filename"], int(line["offset"]), int(line["length"])
        capture = Capture(line["urlkey"], line["digest"], *place)
    except (KeyError, TypeError, ValueError):
        return "malformed"
    return capture if capture.length <= MAX_RECORD_BYTES else "too_large"
