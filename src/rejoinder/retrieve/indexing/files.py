"""Brings the segments into step with the input files, reading only those that have changed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rejoinder.config.settings import Settings
from rejoinder.retrieve.indexing import segments
from rejoinder.retrieve.indexing.pool import run_all
from rejoinder.retrieve.indexing.segments import FileArticle
from rejoinder.sources.documents import read_articles
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally

CATALOGUE = "files.json"
BATCH_BYTES = 2**20

Files = Mapping[str, tuple[str, AnyPath]]  # name and path, by a key of name, content and settings


@dataclass
class Reading:
    """What came of reading one file."""

    tally: Tally = field(default_factory=Tally)
    fault: str | None = None  # why it was skipped, or read only in part


def read_changed(folder: Path, files: Files, settings: Settings) -> dict[str, Reading]:
    """Afterwards, the segments in `folder` hold exactly these files' articles.

    The catalogue lists a file only while all its articles are stored, so a killed run loses
    nothing and leaves nothing twice.
    """
    readings = {key: found for key, found in _catalogue(folder).items() if key in files}
    _settle(folder, readings)
    if new := {key: file for key, file in files.items() if key not in readings}:
        read = partial(_read_batch, folder=folder, settings=settings)
        for found in run_all("reading", read, _batches(new), settings.spark.cores):
            readings |= found
        _settle(folder, readings)
    cut = partial(segments.cut, settings=settings)
    run_all("cutting", cut, segments.uncut(folder), settings.spark.cores)
    return readings


def _catalogue(folder: Path) -> dict[str, Reading]:
    listed = read_document(folder / CATALOGUE)["files"] if (folder / CATALOGUE).exists() else {}
    return {
        key: Reading(Tally(Counter(dropped), Counter(counted), warnings), fault)
        for key, (dropped, counted, warnings, fault) in listed.items()
    }


def _settle(folder: Path, readings: Mapping[str, Reading]) -> None:
    listed = {
        key: (found.tally.dropped, found.tally.counted, found.tally.warnings, found.fault)
        for key, found in readings.items()
    }
    write_document(folder / CATALOGUE, {"files": listed})
    segments.keep_only(folder, list(readings))


def _batches(files: Files) -> Sequence[Files]:
    batches: list[dict[str, tuple[str, AnyPath]]] = []
    size = BATCH_BYTES
    for key, (name, path) in files.items():
        if size >= BATCH_BYTES:
            batches.append({})
            size = 0
        batches[-1][key] = name, path
        size += path.stat().st_size if isinstance(path, Path) else BATCH_BYTES // 16
    return batches


def _read_batch(files: Files, folder: Path, settings: Settings) -> dict[str, Reading]:
    readings = {key: Reading() for key in files}

    def articles() -> Iterator[FileArticle]:
        for key, (name, path) in files.items():
            tally = readings[key].tally
            read = read_articles(
                path,
                tally,
                settings.inputs.max_malformed_share,
                settings.passages.urls,
                name=name,
                text_field=settings.passages.text_field,
            )
            yield from (FileArticle(key, *numbered) for numbered in enumerate(read))
            readings[key].fault = tally.skipped.get(name)

    segments.write_segments(folder, articles())
    return readings
