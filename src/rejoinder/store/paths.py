"""A path is local or in S3. These are the operations that differ between the two."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import EDQUOT, EFBIG, ENOSPC
from importlib.resources.abc import Traversable
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from pyarrow import fs

from rejoinder.errors import UserError
from rejoinder.store.s3 import S3Path, endpoint

AnyPath = Path | S3Path

_COPY_BYTES = 16 * 2**20


def parse_path(option: str, text: str) -> AnyPath:
    """What a user typed after `option`."""
    scheme, is_url, rest = text.partition("://")
    if not is_url:
        return Path(text).expanduser().absolute()
    if scheme.lower() not in ("s3", "s3a"):
        raise UserError(f"{option} takes a local path or s3://, not {scheme}://.")
    key = "/".join(filter(None, rest.split("/")))
    if not key or ":" in key.partition("/")[0]:  # not repeated, since it may hold a secret
        raise UserError(
            f"{option} must be s3://bucket/path. The host goes in services.s3_endpoint, and "
            "credentials in the environment."
        )
    return S3Path(key)


def files_under(folder: AnyPath) -> dict[str, AnyPath]:
    """Every file at any depth, by its path from the folder, in order of those."""
    if isinstance(folder, S3Path):
        found: dict[str, AnyPath] = {f.key[len(folder.key) + 1 :]: f for f in folder.files()}
    else:
        found = {str(file.relative_to(folder)): file for file in _walk(folder, set())}
    return dict(sorted(found.items()))


def file_sizes(folder: AnyPath) -> dict[str, int]:
    """Of `files_under` the folder, but for drafts, which another process may be renaming."""
    if isinstance(folder, S3Path):
        return {f.key[len(folder.key) + 1 :]: size for f, size in folder.sizes().items()}
    files = ((str(file.relative_to(folder)), file) for file in _walk(folder, set()))
    return {name: f.stat().st_size for name, f in files if not is_hidden(name) and f.exists()}


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Through links too, each folder once."""
    if folder.is_dir() and folder.resolve() not in seen:
        seen.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            yield from _walk(path, seen) if path.is_dir() else [path]


def is_hidden(relative: str) -> bool:
    """By Unix's convention or by Hadoop's."""
    return any(part.startswith((".", "_")) for part in relative.split("/"))


def remove_folder(folder: AnyPath) -> None:
    if not folder.exists():
        return
    if isinstance(folder, S3Path):
        folder.store.delete_dir(folder.key)
    else:
        shutil.rmtree(folder)


def copy_file(source: AnyPath, target: AnyPath) -> None:
    if isinstance(target, Path):
        target.parent.mkdir(parents=True, exist_ok=True)
    (source_store, source_key), (target_store, target_key) = map(_in_store, (source, target))
    fs.copy_files(source_key, target_key, source_store, target_store, chunk_size=_COPY_BYTES)


def copy_folder(source: AnyPath, target: AnyPath) -> None:
    for name, file in files_under(source).items():
        copy_file(file, target / name)


def _in_store(path: AnyPath) -> tuple[fs.FileSystem, str]:
    return (path.store, path.key) if isinstance(path, S3Path) else (fs.LocalFileSystem(), str(path))


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """A local draft to write to, which replaces `path` once the block has ended well."""
    if isinstance(path, S3Path):
        with TemporaryDirectory() as folder:
            yield Path(folder, "draft")
            copy_file(Path(folder, "draft"), path)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.draft")
        try:
            yield draft
        except OSError as error:
            with suppress(OSError):
                draft.unlink()  # on a full disk, it holds the room that the next attempt needs
            if error.errno in (ENOSPC, EDQUOT, EFBIG):
                raise OSError(f"Cannot write {path}: {os.strerror(error.errno)}.") from error
            raise
        draft.replace(path)


def content_id(path: AnyPath | Traversable) -> str:
    """An object's ETag stands for its content, so that a dump is not downloaded to be hashed."""
    if isinstance(path, S3Path):
        return path.etag()
    with path.open("rb") as file:
        return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


def local_folder(path: AnyPath) -> Path:
    """For what must be on a disk, such as a lock: the folder itself, or one that stands for it."""
    if isinstance(path, Path):
        return path
    name = hashlib.sha256(f"{endpoint()} {path}".encode()).hexdigest()[:16]
    return cache_folder() / name


def cache_folder() -> Path:
    """A driver on YARN has no home of its own, only its working folder."""
    home = Path.cwd() if "SPARK_YARN_STAGING_DIR" in os.environ else Path.home()
    return Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache", "rejoinder")
