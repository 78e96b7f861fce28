"""The documents behind the reply page: which the index holds, and taking more."""

import re
from collections.abc import Sequence
from itertools import chain, count, islice
from pathlib import PurePosixPath
from threading import Lock
from typing import Any

from flask import Blueprint, abort, request

from rejoinder.context import continuing, holds_demo, indexing
from rejoinder.errors import UserError
from rejoinder.retrieve.indexing.holdings import load_holdings, uploads_folder
from rejoinder.sources.formats.registry import SUFFIXES
from rejoinder.store.paths import AnyPath, replacing
from rejoinder.store.root import Result, Root
from rejoinder.store.tables import read_rows
from rejoinder.web.server import accepting, refusing_mistakes

MAX_FILES = 20
MAX_MEGABYTES = 50  # of all the files that are sent at once
MAX_NAME_BYTES = 200  # a disk allows 255, and a draft's name is longer
MAX_LISTED = 200
SAMPLED_PASSAGES = 20_000  # of an index that may hold millions, to name its first documents

_FORM_BYTES = 2**16  # round the files
_PREPARED = (
    "This index was made by `rejoinder prepare`, so the page cannot add to it. Run `rejoinder "
    "index` on the same documents once, and then it can."
)


def document_routes(root: Root) -> Blueprint:
    routes = Blueprint("documents", __name__, url_prefix="/api/documents")
    lock = Lock()

    @routes.get("")
    def listed() -> dict[str, Any]:
        return _listing(root)

    @routes.post("")
    @accepting(MAX_MEGABYTES * 2**20 + _FORM_BYTES)
    def add() -> dict[str, Any]:
        sent = request.files.getlist("files")
        if not 1 <= len(sent) <= MAX_FILES:
            abort(400, f"Send from 1 to {MAX_FILES} files at once.")
        with lock, refusing_mistakes():
            _add(root, [(_checked_name(file.filename or ""), file.read()) for file in sent])
        return _listing(root)

    @routes.delete("/<name>")
    def remove(name: str) -> dict[str, Any]:
        with lock, refusing_mistakes():
            _remove(root, name)
        return _listing(root)

    return routes


def _listing(root: Root) -> dict[str, Any]:
    index = root.require("index", "index FOLDER")
    about = {"passages": index.rows, "demo": holds_demo(root), "closed": _why_closed(root)}
    if not (held := load_holdings(root)):
        names = _first_documents(root.source(index, "passages"))
        more = len(names) > MAX_LISTED or index.rows > SAMPLED_PASSAGES
        return about | {"documents": [{"name": name} for name in names[:MAX_LISTED]], "more": more}
    # What can be removed here is always listed.
    files = sorted(held.files, key=lambda file: (file.path not in held.uploads, not file.reason))
    documents = [
        {
            "name": file.path,
            "passages": file.passages,
            "reason": file.reason,
            "upload": held.uploads.get(file.path),
        }
        for file in files[: MAX_LISTED + len(held.uploads)]
    ]
    return about | {"documents": documents, "more": len(documents) < len(files)}


def _first_documents(passages: Result) -> list[str]:
    """The first release stored no titles."""
    rows = islice(read_rows(passages.data), SAMPLED_PASSAGES)
    return list({row["url"]: row.get("title") or row["url"] for row in rows}.values())


def _why_closed(root: Root) -> str | None:
    """Indexing replaces the evidence, which is safe only if we know its files, or it is made up."""
    return None if load_holdings(root) or holds_demo(root) else _PREPARED


def _checked_name(sent: str) -> str:
    """Only the last part of a path counts, so no name can lead out of the folder."""
    name = re.split(r"[/\\]", sent)[-1].strip()
    if PurePosixPath(name).suffix.lower() not in SUFFIXES:
        raise UserError(f"{name or 'A file'} is of none of these kinds: {', '.join(SUFFIXES)}.")
    if name.startswith(".") or re.search(r"[\0-\x1f]", name) or len(name.encode()) > MAX_NAME_BYTES:
        raise UserError(
            f"Rename {name!r}: a name has no leading dot or control character, and at most "
            f"{MAX_NAME_BYTES} bytes."
        )
    return name


def _add(root: Root, files: Sequence[tuple[str, bytes]]) -> None:
    if reason := _why_closed(root):
        raise UserError(reason)
    written = []
    try:
        for name, content in files:
            if not (path := _place(root, name, content)).exists():
                _write(path, content)
                written.append(path)
        _index_again(root)
    except (UserError, OSError):
        for path in written:
            path.unlink()
        raise


def _place(root: Root, name: str, content: bytes) -> AnyPath:
    """Another file of the same name is kept, and this one gets a number."""
    own = PurePosixPath(name)
    names = chain([name], (f"{own.stem} ({number}){own.suffix}" for number in count(2)))
    paths = (uploads_folder(root) / name for name in names)
    return next(path for path in paths if not path.exists() or path.read_bytes() == content)


def _remove(root: Root, name: str) -> None:
    held = load_holdings(root)
    if not held or name not in held.uploads.values():
        raise UserError(f"{name} was not added on this page, so it cannot be removed here.")
    if not held.patterns and len(held.uploads) == 1:
        raise UserError("The index needs a document. Add another before you remove this one.")
    content = (path := uploads_folder(root) / name).read_bytes()
    path.unlink()
    try:
        _index_again(root)
    except (UserError, OSError):
        _write(path, content)
        raise


def _write(path: AnyPath, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def _index_again(root: Root) -> None:
    """With the files and the settings of the last `index`, or else in place of the demo's."""
    from rejoinder.retrieve.indexing.build import build

    if held := load_holdings(root):
        build(root, held.patterns, continuing(str(root.path), None, None, None).settings)
    else:
        context = indexing(str(root.path), None, [])
        build(root, (), context.settings)
        context.save_settings()
