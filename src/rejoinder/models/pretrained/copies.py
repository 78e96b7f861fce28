"""Quantised copies of pretrained models, which are made once and kept in the user's cache."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from rejoinder.progress import bar, say
from rejoinder.store.damage import SIZES, loss
from rejoinder.store.documents import FORMAT_VERSION, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder, file_sizes


def copy_path(*identity: object) -> Path:
    """`identity` names the model's content and the way that it is converted."""
    return cache_folder() / "quantised" / fingerprint(FORMAT_VERSION, *identity)


def make_once(folder: Path, make: Callable[[Path], None]) -> None:
    """`make` fills an empty folder, which gets its name only when it is whole.

    A copy that has since lost a file, or part of one, is made again.
    """
    if folder.exists() and not loss(folder):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
        if lost := loss(folder):
            say(lost)
            folder.rename(Path(scratch, "damaged"))
        if not folder.exists():
            say(f"Making a quicker copy of a model in {folder}, once.")
            (draft := Path(scratch, "draft")).mkdir()
            with bar("Preparing a model for its first use"):
                make(draft)
            write_document(draft / SIZES, {"sizes": file_sizes(draft)})
            draft.rename(folder)


def session_threads() -> int:
    """ONNX Runtime's own default ignores the variable that limits torch."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def silence_telemetry() -> None:
    """Call it before ONNX Runtime is imported, which would otherwise report to its makers."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
