"""Brings the segments into step with the input files, reading only those that have changed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.retrieve.indexing import segments
from rejoinder.retrieve.indexing.pool import run_all
from rejoinder.retrieve.indexing.segments import FileArticle
from rejoinder.sources.documents import read_articles
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally

CATALOGUE = "files.json"
BATCH_BYTES = 2**20

Files = Mapping[str, AnyPath]  # by a key that covers the name, the content and the settings


@dataclass
class Reading:
    """What came of reading one file."""

    tally: Tally = field(default_factory=Tally)
    fault: str | None = None  # why it was skipped


def read_changed(folder: Path, files: Files, settings: Settings) -> dict[str, Reading]:
    """Afterwards, the segments in `folder` hold exactly these files' articles.

    The catalogue lists a file only while all its articles are stored, so a killed run loses
    nothing and leaves nothing twice.
    """
    readings = {key: found for key, found in _catalogue(folder).items() if key in files}
    _settle(folder, readings)
    if new := {key: path for key, path in files.items() if key not in readings}:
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
    segments.keep_only(folder, [key for key, found in readings.items() if not found.fault])


def _batches(files: Files) -> Sequence[Files]:
    batches: list[dict[str, AnyPath]] = []
    size = BATCH_BYTES
    for key, path in files.items():
        if size >= BATCH_BYTES:
            batches.append({})
            size = 0
        batches[-1][key] = path
        size += path.stat().st_size if isinstance(path, Path) else BATCH_BYTES // 16
    return batches


def _read_batch(files: Files, folder: Path, settings: Settings) -> dict[str, Reading]:
    readings = {key: Reading() for key in files}

    def articles() -> Iterator[FileArticle]:
        for key, path in files.items():
            try:
                read = read_articles(
                    path,
                    readings[key].tally,
                    settings.inputs.max_malformed_share,
                    settings.passages.urls,
                )
                yield from (FileArticle(key, *numbered) for numbered in enumerate(read))
            except UserError as error:
                readings[key] = Reading(fault=str(error))

    segments.write_segments(folder, articles())
    return readings
