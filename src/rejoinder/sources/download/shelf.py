"""A site's pages on disk: each exactly once, at whatever moment the process is killed."""

from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import replacing

PAGES_A_FILE = 1000


class Shelf:
    """A page waits as a file of its own until it is bound into a numbered WARC file.

    Each WARC file has a list of its pages' names, written before it and believed only if the
    file exists. So a file that the user deletes is fetched again.
    """

    def __init__(self, folder: Path, work: Path) -> None:
        self._folder, self._lists, self._loose = folder, work / "lists", work / "loose"
        self.names = {name for file in folder.glob("pages-*.warc.gz") for name in self._in(file)}
        for page in self._loose_pages():
            if page.stem in self.names:  # bound, but killed before it was cleared away
                page.unlink()
        self._waiting = len(self._loose_pages())
        self.names.update(page.stem for page in self._loose_pages())

    def add(self, name: str, record: bytes) -> None:
        with replacing(self._loose / f"{name}.gz") as draft:
            draft.write_bytes(record)
        self.names.add(name)
        self._waiting += 1
        if self._waiting >= PAGES_A_FILE:
            self.bind()

    def bind(self) -> None:
        """Gzipped records, end to end, are a WARC file as Common Crawl writes one."""
        if not (pages := self._loose_pages()):
            return
        number = 0
        while (file := self._folder / f"pages-{number:05}.warc.gz").exists():
            number += 1
        write_document(self._list_of(file), {"pages": [page.stem for page in pages]})
        with replacing(file) as draft, draft.open("wb") as warc:
            warc.writelines(page.read_bytes() for page in pages)
        for page in pages:
            page.unlink()
        self._waiting = 0

    def _loose_pages(self) -> list[Path]:
        return sorted(self._loose.glob("*.gz"))

    def _list_of(self, file: Path) -> Path:
        return self._lists / f"{file.name}.json"

    def _in(self, file: Path) -> list[str]:
        if not self._list_of(file).exists():
            raise UserError(
                f"{self._list_of(file)} is missing, so the pages of {file} would come twice. "
                "Move that file away, or choose another folder with --to."
            )
        return list(read_document(self._list_of(file))["pages"])
