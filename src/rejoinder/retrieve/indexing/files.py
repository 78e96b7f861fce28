"""Brings the segments into step with the input files, reading only those that have changed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rejoinder.config.settings import Settings
from rejoinder.retrieve.indexing import segments
from rejoinder.retrieve.indexing.pool import run_all
from rejoinder.retrieve.indexing.segments import FileArticle
from rejoinder.retrieve.indexing.stages import file_articles
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally

CATALOGUE = "files.json"
BATCH_BYTES = 2**20  # of the small files that one task reads
REMOTE_FILE_BYTES = 2**16  # a guess, as asking for an object's size takes about as long as reading


class File(NamedTuple):
    key: str  # covers the name, the content, and the settings that decide what it gives
    path: AnyPath
    name: str  # as it is cited


def read_changed(folder: Path, files: Sequence[File], settings: Settings) -> dict[str, Tally]:
    """Make the segments hold exactly these files' articles. Returns each file's tally, by key.

    The catalogue lists a file only while all its articles are stored, so a run that was killed
    leaves nothing missing and nothing twice.
    """
    catalogue = read_document(folder / CATALOGUE) if (folder / CATALOGUE).exists() else {}
    listed = catalogue.get("files", {})
    if not listed or not catalogue.get("sizes", {}).items() <= segments.sizes(folder).items():
        listed = {}  # a segment that was cut or removed can no longer say whose articles it held
        _write_catalogue(folder, listed)
        for name in segments.sizes(folder):
            (folder / name).unlink()
    tallies = {file.key: _tally(*listed[file.key]) for file in files if file.key in listed}
    _write_catalogue(folder, tallies)
    segments.keep_only(folder, list(tallies))
    read = partial(_read_batch, folder=folder, settings=settings)
    batches = _batches([file for file in files if file.key not in tallies])
    for found in run_all("reading", read, batches, settings.spark.cores):
        tallies |= found
    _write_catalogue(folder, tallies)
    cut = partial(segments.cut, settings=settings)
    run_all("cutting", cut, segments.uncut(folder), settings.spark.cores)
    _write_catalogue(folder, tallies, sizes=segments.sizes(folder))
    return {file.key: tallies[file.key] for file in files}


def _tally(
    dropped: dict[str, int], counted: dict[str, int], warnings: list[str], skipped: dict[str, str]
) -> Tally:
    return Tally(Counter(dropped), Counter(counted), warnings, skipped)


def _write_catalogue(folder: Path, tallies: Mapping[str, Tally], **more: object) -> None:
    listed = {key: (t.dropped, t.counted, t.warnings, t.skipped) for key, t in tallies.items()}
    write_document(folder / CATALOGUE, {"files": listed, **more})


def _batches(files: Sequence[File]) -> list[list[File]]:
    batches: list[list[File]] = []
    size = BATCH_BYTES
    for file in files:
        if size >= BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(file)
        size += file.path.stat().st_size if isinstance(file.path, Path) else REMOTE_FILE_BYTES
    return batches


def _read_batch(files: Sequence[File], folder: Path, settings: Settings) -> dict[str, Tally]:
    tallies = {file.key: Tally() for file in files}
    articles = (
        FileArticle(key, number, article)
        for key, path, name in files
        for number, article in enumerate(file_articles(path, name, tallies[key], settings))
    )
    segments.write_segments(folder, articles)
    return tallies
