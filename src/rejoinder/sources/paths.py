"""From what a user types after --debates or --news to a list of files."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from fsspec.utils import glob_translate

from rejoinder.errors import UserError
from rejoinder.progress import warn
from rejoinder.sources import convokit
from rejoinder.sources.lines import OPENERS
from rejoinder.store.paths import AnyPath, files_under, is_hidden, parse_path
from rejoinder.store.s3 import S3Path

NAMED_FILES = 3

_DATA_SUFFIXES = {
    *("", ".json", ".jsonl", ".jsonlist", ".ndjson", ".csv", ".tsv", ".parquet"),
    *(".txt", ".html", ".htm", ".xhtml", ".warc", ".nt", ".ttl", ".vec", *OPENERS),
}
# Not license-plates.html, which is an article.
_NOT_DATA = re.compile(r"(?i:readme|licen[cs]e|_success)(\.|$)|(README|LICEN[CS]E)[-_]")


def expand(option: str, patterns: Iterable[str]) -> tuple[AnyPath, ...]:
    """Each pattern is a file, a folder (searched to any depth) or a glob, local or in S3."""
    files: set[AnyPath] = set()
    for pattern in patterns:
        matches = _matches(parse_path(option, pattern))
        if not matches or not pattern:
            raise UserError(f"{option} {pattern}: no such file or folder.")
        found = [file for m in matches for file in (_data_files(m) if m.is_dir() else [m])]
        if not found:
            raise UserError(f"{option} {pattern}: the folder holds no data file.")
        for file in found:
            if isinstance(file, Path) and not (file.is_file() and os.access(file, os.R_OK)):
                raise UserError(f"{option} {file}: not a file that can be read.")
        files.update(found)
    return tuple(sorted(_whole_corpora(files) if option == "--debates" else files, key=str))


def _matches(pattern: AnyPath) -> Sequence[AnyPath]:
    if isinstance(pattern, S3Path):
        pattern.check()
    if pattern.exists():
        return [pattern]
    if isinstance(pattern, Path):
        # Path.glob takes no absolute pattern.
        return list(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    folder = "/".join(takewhile(lambda part: not glob.has_magic(part), pattern.key.split("/")))
    # As in a local glob, ** inside a name is *, and neither matches a leading dot.
    parts = [p if p == "**" else re.sub(r"\*+", "*", p) for p in pattern.key.split("/")]
    matching = re.compile(glob_translate("/".join(parts)))
    files = [file for file in S3Path(folder).files() if "/." not in file.key[len(folder) :]]
    folders = {str(above) for file in files for above in Path(file.key).parents}
    return [S3Path(key) for key in folders | {file.key for file in files} if matching.match(key)]


def _data_files(folder: AnyPath) -> list[AnyPath]:
    files, unfinished, foreign = [], [], []
    found = files_under(folder)
    corpora = {path.parent for path in found.values() if convokit.UTTERANCES.fullmatch(path.name)}
    page_parts = {f"{n.rpartition('.htm')[0]}_files" for n in map(str.lower, found) if ".htm" in n}
    for name, path in found.items():
        if "/." in f"/{name}" or _NOT_DATA.match(path.name):
            continue
        if path.parent in corpora and convokit.UNUSED.fullmatch(path.name):
            continue
        # Beside a saved page, browsers keep its pictures, scripts and framed advertisements.
        if any(str(above) in page_parts for above in PurePosixPath(name.lower()).parents):
            continue
        if is_hidden(name):
            unfinished.append(path)
        elif path.suffix.lower() in _DATA_SUFFIXES:
            files.append(path)
        else:
            foreign.append(path)
    _warn_of(unfinished, "a leading _ marks unfinished output. Name a file to read it")
    _warn_of(foreign, "not a kind of file that rejoinder reads")
    return files


def _warn_of(skipped: Sequence[AnyPath], reason: str) -> None:
    if skipped:
        more = f" and {len(skipped) - NAMED_FILES:,} more" if len(skipped) > NAMED_FILES else ""
        warn(f"Skipped {', '.join(map(str, skipped[:NAMED_FILES]))}{more}: {reason}.")


def _whole_corpora(files: set[AnyPath]) -> set[AnyPath]:
    """However a ConvoKit corpus was named, its titles are read and its other files are not."""
    corpora = {file.parent for file in files if convokit.UTTERANCES.fullmatch(file.name)}
    titles = {path for folder in corpora if (path := folder / "conversations.json").exists()}
    unused = {f for f in files if f.parent in corpora and convokit.UNUSED.fullmatch(f.name)}
    return (files | titles) - unused
