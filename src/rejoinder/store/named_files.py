"""Copies of the files that a root's settings name, for a command on a machine that lacks them."""

from base64 import b64decode, b64encode
from pathlib import Path

from filelock import FileLock

from rejoinder.store.damage import SAVE_AGAIN
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, cache_folder, replacing

FOLDER = "_named"


def keep_copy(root: AnyPath, name: str, content: bytes) -> None:
    """`name` is the file's path as the setting has it."""
    write_document(_copy(root, name), {"name": name, "base64": b64encode(content).decode()})


def here_or_copy(root: AnyPath, name: str) -> str:
    """`name`, unless this machine has no such file and the root has a copy. Then a path to that."""
    copy = _copy(root, name)
    if Path(name).expanduser().is_file() or not copy.exists():
        return name
    content = b64decode(read_document(copy, SAVE_AGAIN)["base64"])
    path = cache_folder() / text_id(content.hex()) / Path(name).name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / ".lock"), replacing(path) as draft:  # ranks come together
            draft.write_bytes(content)
    return str(path)


def _copy(root: AnyPath, name: str) -> AnyPath:
    return root / FOLDER / f"{text_id(name)}.json"
