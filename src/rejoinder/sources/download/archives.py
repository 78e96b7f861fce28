"""One large file: resumed where it broke off, and given its name only once it is verified."""

import re
from pathlib import Path

from requests import Response

from rejoinder.errors import UserError
from rejoinder.progress import Bar, bar, say
from rejoinder.sources.download.catalogue import Archive
from rejoinder.sources.download.client import CHUNK_BYTES, Client, PassingError
from rejoinder.sources.download.folder import workspace
from rejoinder.sources.download.integrity import checksum_like, damage
from rejoinder.store.documents import read_document, write_document


def download_archive(client: Client, archive: Archive, folder: Path) -> Path:
    target = folder / archive.file_name
    with workspace(target) as work:
        receipt = work / "verified.json"
        if not target.exists():
            draft = work / target.name
            say(f"Downloading {client.shown(archive.url)}")
            _Transfer(client, archive.url, draft).finish()
            if fault := _fault(archive, draft):
                draft.unlink()
                raise OSError(f"{target.name} arrived damaged ({fault}), and was thrown away.")
            draft.replace(target)
        elif receipt.exists() and read_document(receipt) == _stamp(target):
            say(f"{target.name} is already here.")
        elif fault := _fault(archive, target):  # the user put it there, or changed it
            raise UserError(f"{target} is damaged ({fault}). Delete it and run again.")
        write_document(receipt, _stamp(target))
    return target


def _stamp(path: Path) -> dict[str, int]:
    return {"bytes": path.stat().st_size, "modified_ns": path.stat().st_mtime_ns}


def _fault(archive: Archive, path: Path) -> str | None:
    """The damage, if any. A whole archive with another checksum is for the user to judge."""
    say(f"Verifying {path.name}")
    found = archive.checksum and checksum_like(archive.checksum, path)
    if found and found == archive.checksum:
        return None
    fault = damage(path)
    if found and not fault:
        raise UserError(
            f"{path} is a whole archive, but not the known one: it has {found}, not "
            f"{archive.checksum}. If you trust its source, add --no-checksum."
        )
    return fault


class _Transfer:
    """Bytes are added to the draft only while the host shows that the file is the same one."""

    def __init__(self, client: Client, url: str, draft: Path) -> None:
        self._client, self._url, self._draft = client, url, draft
        self._state = draft.with_name("transfer.json")
        self._furthest = 0

    def finish(self) -> None:
        with bar(f"{self._draft.name}, MB") as progress:
            while not self._client.persist(lambda: self._advance(progress)):
                say(f"  The connection broke after {self._held():,} bytes. Going on.")

    def _held(self) -> int:
        return self._draft.stat().st_size if self._draft.exists() else 0

    def _advance(self, progress: Bar) -> bool:
        """Whether the file is complete. A break costs a try only if it came no further."""
        self._furthest = max(self._furthest, self._held())
        try:
            self._request(progress)
        except PassingError:
            if self._held() <= self._furthest:
                raise
            return False
        return True

    def _request(self, progress: Bar) -> None:
        known = read_document(self._state) if self._state.exists() else {}
        start = self._held() if known.get("validator") else 0
        headers = {"Accept-Encoding": "identity"}  # offsets count the file's own bytes
        if start:
            headers |= {"Range": f"bytes={start}-", "If-Range": known["validator"]}
        with self._client.get(self._url, headers=headers) as response:
            if response.status_code == 404:
                raise UserError(
                    f"{self._client.shown(self._url)} answered 404: the file is not there. "
                    "Fetch it from elsewhere, or name a --mirror that has it."
                )
            if response.status_code == 200:
                # First, so that old bytes never stand under the new file's validator.
                self._draft.unlink(missing_ok=True)
                known = _identity(response)
                write_document(self._state, known)
            elif (
                start and response.status_code == 416 and start == known["bytes"] == _size(response)
            ):
                return
            elif not (start and _first_byte(response) == start and _identity(response) == known):
                self._draft.unlink(missing_ok=True)
                raise PassingError(f"{self._draft.name} has changed on the host")
            self._append(response, int(known["bytes"] or 0), progress)

    def _append(self, response: Response, size: int, progress: Bar) -> None:
        with self._draft.open("ab") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                progress.show(file.tell() // 10**6, size // 10**6)
        if self._held() < size:
            raise PassingError(f"{self._draft.name} ended at {self._held():,} of {size:,} bytes")


def _identity(response: Response) -> dict[str, str | int | None]:
    tag = response.headers.get("ETag", "")
    strong = "" if tag.startswith("W/") else tag  # If-Range takes no weak tag
    return {"validator": strong or response.headers.get("Last-Modified"), "bytes": _size(response)}


def _size(response: Response) -> int | None:
    """Of the whole file."""
    header = "Content-Length" if response.status_code == 200 else "Content-Range"
    size = response.headers.get(header, "").rpartition("/")[2]
    return int(size) if size.isdecimal() else None


def _first_byte(response: Response) -> int | None:
    match = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
    return int(match[1]) if match else None
