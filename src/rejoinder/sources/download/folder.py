"""Where downloads go. Unfinished work stays under a dotted name, which no reader opens."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rejoinder.errors import UserError


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """The hidden folder for work on `target`, held by one command at a time."""
    folder = target.parent / ".download" / target.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {target.parent}: {error.strerror}.") from error
    try:
        with FileLock(folder / "lock", timeout=0):
            yield folder
    except Timeout as error:
        raise UserError(f"Another command is downloading {target}. Wait for it.") from error
