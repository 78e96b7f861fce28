"""Quantised copies of pretrained models, which are made once and kept in the user's cache."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from rejoinder.progress import bar, say
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import cache_folder


def copy_path(*identity: object) -> Path:
    """`identity` names the model's content and the way that it is converted."""
    return cache_folder() / "quantised" / fingerprint(FORMAT_VERSION, *identity)


def make_once(folder: Path, make: Callable[[Path], None]) -> None:
    """`make` fills an empty folder, which gets its name only when it is whole."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.exists():
            say(f"Making a quicker copy of a model in {folder}, once.")
            (draft := Path(scratch, "draft")).mkdir()
            with bar("Preparing a model for its first use"):
                make(draft)
            draft.rename(folder)


def session_threads() -> int:
    """ONNX Runtime's own default ignores the variable that limits torch."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def silence_telemetry() -> None:
    """Call it before ONNX Runtime is imported, which would otherwise report to its makers."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
