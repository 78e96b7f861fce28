"""Finds the files of a finished result that were cut or removed, and says how to get them back.

Sizes are compared, and not digests, since a table may be too large to read before each command.
"""

import json
import re
from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.store.paths import AnyPath, file_sizes, files_under, is_hidden
from rejoinder.store.s3 import is_store_fault

MANIFEST = "manifest.json"
SIZES = "sizes.json"  # the first release's results have none

_FINGERPRINT = re.compile(r"[0-9a-f]{16}")
_INDEX_OR_PREPARE = "`rejoinder index` or `rejoinder prepare`, given the same inputs,"
_MAKERS = {
    **dict.fromkeys(("passages", "phrases", "index"), _INDEX_OR_PREPARE),
    **dict.fromkeys(("scores", "judgements", "corpus"), "`rejoinder evaluate`"),
    "models": "`rejoinder train {name}`",
    "outputs": "`rejoinder generate {name}`, or `rejoinder import` if it was imported,",
    "relevance": "`rejoinder relevance --negatives {name}`",
}
_PREPARE = "`rejoinder prepare`, given the same inputs,"
# For what the root keeps of a command's options.
SAVE_AGAIN = "`rejoinder index` or `rejoinder prepare`, given the same options, writes it again."


def needed_sizes(folder: AnyPath) -> dict[str, int]:
    """Of a result's data and documents. It can do without its checkpoint, curves and copies."""
    return {
        name: size
        for name, size in file_sizes(folder).items()
        if (name.startswith("data/") or name.endswith(".json"))
        and name not in (MANIFEST, SIZES)
        and not is_hidden(name)
    }


def loss(folder: AnyPath) -> str:
    """A sentence on the result's first file that is missing or cut short, if it has one."""
    try:
        recorded: dict[str, int] = json.loads((folder / SIZES).read_bytes())["sizes"]
    except (FileNotFoundError, ValueError):
        return _lost_rows(folder)
    found = file_sizes(folder)
    for name, size in recorded.items():
        if found.get(name, -1) < size:
            return f"{folder / name} is {'cut short' if name in found else 'missing'}."
    return ""


def _lost_rows(folder: AnyPath) -> str:
    """With no sizes to go by, a table's files must still hold the rows that its manifest counts."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from rejoinder.store.schemas import TABLES

    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return ""
    if manifest["stage"].partition("/")[0] not in (*TABLES, "outputs"):
        return ""
    data, held = folder / "data", 0
    for name, path in files_under(data).items():
        if name.endswith(".parquet") and not is_hidden(name):
            try:
                with path.open("rb") as file:
                    held += pq.read_metadata(file).num_rows
            except (pa.ArrowInvalid, OSError) as error:
                if not is_undecodable(error):
                    raise
                return f"{path} is damaged."
    if held < manifest["rows"]:
        return f"{data} lacks a file: it holds {held:,} of its {manifest['rows']:,} rows."
    return ""


def is_undecodable(error: Exception) -> bool:
    """pyarrow's OSError for bytes that will not decode has no number, unlike a disk's."""
    return not (is_store_fault(error) or getattr(error, "errno", None))


def check_whole(path: AnyPath) -> None:
    """Of the result that holds `path`, if one does. A table that lacks a file reads as shorter."""
    if (folder := _result_folder(path)) and (lost := loss(folder)):
        raise UserError(f"{lost} {remedy(path)}")


def damaged(path: AnyPath, fault: object, then: str = "") -> UserError:
    """For a file that its reader refused. `then` says how to make one that no result holds."""
    state = "missing" if isinstance(fault, FileNotFoundError) else f"damaged ({fault})"
    alone = f"Delete it, and then {then}" if then else "Delete it and run again."
    return UserError(f"{path} is {state}. {remedy(path) or alone}")


def remedy(path: AnyPath) -> str:
    """How to make again the result that holds `path`, if one does."""
    if not (folder := _result_folder(path)):
        return ""
    try:
        command = maker(json.loads((folder / MANIFEST).read_bytes())["stage"])
    except ValueError:
        return ""
    # Where no size shows the damage, the command would call the result up to date.
    first = "" if loss(folder) else f"Delete {folder / MANIFEST}, and then "
    return f"{first}{command} makes it again."


def maker(stage: str) -> str:
    """The command that makes a stage, as the subject of a sentence."""
    kind, _, name = stage.partition("/")
    return _MAKERS.get(kind, _PREPARE).format(name=name)


def is_fingerprint(name: str) -> bool:
    """As a result's folder is named."""
    return _FINGERPRINT.fullmatch(name) is not None


def _result_folder(path: AnyPath) -> AnyPath | None:
    folder = path.absolute() if isinstance(path, Path) else path
    while not is_fingerprint(folder.name):
        if folder == folder.parent:
            return None
        folder = folder.parent
    return folder if (folder / MANIFEST).exists() else None
