"""From what a user types after --debates or --news to a list of files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from fsspec.utils import glob_translate

from rejoinder.errors import UserError
from rejoinder.progress import warn
from rejoinder.sources import convokit
from rejoinder.sources.formats.registry import SUFFIXES
from rejoinder.sources.lines import OPENERS
from rejoinder.store.paths import AnyPath, files_under, is_hidden, parse_path
from rejoinder.store.s3 import S3Path

NAMED_FILES = 3

_DATA_SUFFIXES = {
    *("", ".json", ".jsonl", ".jsonlist", ".ndjson", ".csv", ".tsv", ".parquet"),
    *(".txt", ".html", ".htm", ".xhtml", ".warc", ".nt", ".ttl", ".vec", *OPENERS),
}
_DOCUMENT_SUFFIXES = {*_DATA_SUFFIXES, *SUFFIXES}
# Not license-plates.html, which is an article.
_NOT_DATA = re.compile(r"(?i:readme|licen[cs]e|_success)(\.|$)|(README|LICEN[CS]E)[-_]")


def expand(option: str, patterns: Iterable[str]) -> tuple[AnyPath, ...]:
    """Each pattern is a file, a folder (searched to any depth) or a glob, local or in S3."""
    suffixes = _DOCUMENT_SUFFIXES if option == "--news" else _DATA_SUFFIXES
    files = set(_found(option, patterns, partial(_data_files, suffixes=suffixes)))
    for file in files:
        if isinstance(file, Path) and not (file.is_file() and os.access(file, os.R_OK)):
            raise UserError(f"{option} {file}: not a file that can be read.")
    return tuple(sorted(_whole_corpora(files) if option == "--debates" else files, key=str))


def own_files(option: str, patterns: Iterable[str]) -> tuple[AnyPath, ...]:
    """A person's own files: READMEs too, and those of unknown formats, to be named as skipped."""
    files = _found(option, patterns, lambda folder: list(_visible_files(folder).values()))
    return tuple(sorted({f for f in files if not isinstance(f, Path) or f.is_file()}, key=str))


def cited_names(patterns: Sequence[str], files: Iterable[AnyPath]) -> dict[AnyPath, str]:
    """Each file's path within the folder that was named, or within a glob's fixed start.

    Files that would share a name get as many of the folders above as tell them apart.
    """
    folders = set(map(_named_folder, patterns))
    parts = {file: PurePosixPath(str(file)).parts for file in files}
    starts = {
        file: next((n for n in range(len(path)) if path[:n] in folders), len(path) - 1)
        for file, path in parts.items()
    }
    while True:
        names = {file: str(PurePosixPath(*path[starts[file] :])) for file, path in parts.items()}
        counts = Counter(names.values())
        if not (alike := [file for file in parts if counts[names[file]] > 1 and starts[file]]):
            return {file: name.encode(errors="replace").decode() for file, name in names.items()}
        starts |= {file: starts[file] - 1 for file in alike}


def _named_folder(pattern: str) -> tuple[str, ...]:
    path = parse_path("", pattern)
    parts = PurePosixPath(str(path)).parts
    return parts if path.exists() else tuple(takewhile(lambda p: not glob.has_magic(p), parts))


def _found(
    option: str, patterns: Iterable[str], within: Callable[[AnyPath], list[AnyPath]]
) -> Iterator[AnyPath]:
    for pattern in patterns:
        matches = _matches(parse_path(option, pattern))
        if not matches or not pattern:
            raise UserError(f"{option} {pattern}: no such file or folder.")
        found = [file for m in matches for file in (within(m) if m.is_dir() else [m])]
        if not found:
            raise UserError(f"{option} {pattern}: the folder holds no data file.")
        yield from found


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


def _visible_files(folder: AnyPath) -> dict[str, AnyPath]:
    """Less dotted names, Word's lock files, and what a browser keeps beside a saved page."""
    found = files_under(folder)
    page_parts = {f"{n.rpartition('.htm')[0]}_files" for n in map(str.lower, found) if ".htm" in n}
    return {
        name: path
        for name, path in found.items()
        if "/." not in f"/{name}"
        and not path.name.startswith("~$")
        and page_parts.isdisjoint(map(str, PurePosixPath(name.lower()).parents))
    }


def _data_files(folder: AnyPath, suffixes: Collection[str]) -> list[AnyPath]:
    files, unfinished, foreign = [], [], []
    found = _visible_files(folder)
    corpora = {path.parent for path in found.values() if convokit.UTTERANCES.fullmatch(path.name)}
    for name, path in found.items():
        if _NOT_DATA.match(path.name):
            continue
        if path.parent in corpora and convokit.UNUSED.fullmatch(path.name):
            continue
        if is_hidden(name):
            unfinished.append(path)
        elif path.suffix.lower() in suffixes:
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
