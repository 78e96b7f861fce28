"""The input files' digests, remembered so that an untouched file is not even opened."""

import time
from collections.abc import Iterable
from pathlib import Path

from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath, content_id

DIGESTS = "digests.json"
# Some disks keep times to two seconds, so a newer file could change again and keep its times.
SETTLED_SECONDS = 2


def remembered_ids(folder: Path, paths: Iterable[AnyPath]) -> list[str]:
    stored = folder / DIGESTS
    earlier = read_document(stored)["digests"] if stored.exists() else {}
    ids, remembered = [], {}
    for path in paths:
        stamp = _stamp(path)
        ids.append(earlier.get(stamp) or _content_id(path))
        if stamp and ids[-1]:
            remembered[stamp] = ids[-1]
    write_document(stored, {"digests": remembered})
    return ids


def _content_id(path: AnyPath) -> str:
    try:
        return content_id(path)
    except (PermissionError, FileNotFoundError):
        return ""  # its reader will name it as skipped


def _stamp(path: AnyPath) -> str | None:
    """Unlike the time of modification, that of the last change cannot be set back."""
    if not isinstance(path, Path) or not path.exists():
        return None
    status = path.stat()
    if time.time() - status.st_ctime < SETTLED_SECONDS:
        return None
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
