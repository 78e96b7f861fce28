"""From files to the results `passages`, `phrases` and `index`, as the Spark stages make them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.corpus.passages import no_passage_error
from rejoinder.errors import UserError
from rejoinder.retrieve.indexing.digests import remembered_ids
from rejoinder.retrieve.indexing.distinct import Mask, first_copies, near_copies
from rejoinder.retrieve.indexing.files import File, read_changed
from rejoinder.retrieve.indexing.holdings import Holdings, save_holdings, uploaded_files
from rejoinder.retrieve.indexing.replaced import REPLACEABLE, remove_replaced
from rejoinder.retrieve.indexing.report import FileOutcome, IndexReport
from rejoinder.retrieve.indexing.segments import read_segments
from rejoinder.retrieve.indexing.stages import VERSIONS, cited_digest, skipped_details
from rejoinder.retrieve.postings import COLUMNS, store_index
from rejoinder.retrieve.queries import INDEX_DETAILS
from rejoinder.sources.paths import cited_names, own_files
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath, local_folder, parse_path, remove_folder, replacing
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import ARTICLES, PASSAGES, PHRASES
from rejoinder.store.tally import Tally, listing

SEGMENTS = "segments"  # a folder of the root
ROWS_PER_FILE = 50_000
ROWS_PER_GROUP = 12_500
WRITERS = 4  # threads, each of which holds one part

# A dictionary of any other column would be built, found too large and thrown away.
_REPEATING = ["url", "article_id", "title", "author", "outlet", "date", "path"]


@dataclass(frozen=True)
class _Corpus:
    passages: pa.Table  # with their phrases, and with all copies
    kept: Mask
    tallies: dict[str, Tally]  # by file

    @property
    def starts(self) -> list[int]:
        """The first row of each part that keeps a passage."""
        every = range(0, len(self.kept), ROWS_PER_FILE)
        return [start for start in every if self.kept[start : start + ROWS_PER_FILE].any()]

    def part(self, start: int, columns: Sequence[str]) -> pa.Table:
        """Its kept rows, copied out of the mapped segments."""
        kept = self.kept[start : start + ROWS_PER_FILE]
        return self.passages.select(columns).slice(start, len(kept)).filter(kept)


def build(root: Root, patterns: Sequence[str], settings: Settings) -> IndexReport:
    """Files that were added on the reply page are always indexed too."""
    _check(settings)
    own, uploads = _outside(root, own_files("index", patterns)), uploaded_files(root)
    names = cited_names(patterns, [*own, *uploads])
    versions = VERSIONS["passages"], VERSIONS["phrases"]
    decisive = fingerprint(versions, flatten(settings, "inputs", "passages", "phrases"))
    with _segments_folder(root) as folder:
        digests = list(map(cited_digest, names.values(), remembered_ids(folder, names)))
        files = [
            File(fingerprint(decisive, digest), path, name)
            for digest, (path, name) in zip(digests, names.items(), strict=True)
        ]
        corpus = _corpus(folder, read_changed(folder, files, settings), settings)
        earlier = root.current("index")
        index = _store(root, corpus, sorted(digests), settings)
        if earlier and earlier.fingerprint != index.fingerprint:
            remove_replaced(root, [earlier, index])  # a server may still be opening the earlier
    counts = Counter(corpus.passages["file"].filter(corpus.kept).to_pylist())
    outcomes = (_outcome(file.name, counts[file.key], corpus.tallies[file.key]) for file in files)
    report = IndexReport(index.rows, tuple(outcomes))
    absolute = [str(parse_path("index", pattern)) for pattern in patterns]
    uploaded = {names[path]: path.name for path in uploads}
    save_holdings(root, Holdings(index.fingerprint, absolute, report.files, uploaded))
    return report


def _outside(root: Root, paths: Sequence[AnyPath]) -> list[AnyPath]:
    """`rejoinder index .` has the default root within the folder, and must not index its tables."""

    def located(path: AnyPath) -> str:
        return str(path.resolve() if isinstance(path, Path) else path)

    within = located(root.path) + "/"
    found = [path for path in paths if not located(path).startswith(within)]
    if paths and not found:
        raise UserError(f"There is no file to index outside the root, {root.path}.")
    return found


def _check(settings: Settings) -> None:
    for name in ("tagger", "index"):
        if (engine := getattr(settings, name).engine) != "embedded":
            raise UserError(f"{name}.engine={engine} needs Spark: use `rejoinder prepare index`.")


@contextmanager
def _segments_folder(root: Root) -> Iterator[Path]:
    folder = local_folder(root.path) / SEGMENTS
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {error.filename}: {error.strerror}.") from error
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield folder
    except Timeout as error:
        raise UserError(f"Another command is indexing into {root.path}. Wait for it.") from error


def _corpus(folder: Path, tallies: dict[str, Tally], settings: Settings) -> _Corpus:
    """Chooses among copies, and adds what that and the cutting dropped to each file's tally."""
    articles, passages = read_segments(folder)

    def drop(reason: str, table: pa.Table, rows: Mask) -> None:
        for key in table["file"].filter(rows).to_pylist():
            tallies[key].dropped[reason] += 1

    chosen = first_copies(articles, ARTICLES, np.ones(len(articles), np.bool_))
    drop("duplicate_article", articles, ~chosen)
    if settings.passages.near_duplicate < 1:
        copies = near_copies(articles, chosen, settings.passages.near_duplicate)
        drop("near_duplicate_article", articles, copies)
        chosen &= ~copies
    for row in articles.select(["file", "tally"]).filter(chosen).to_pylist():
        dropped, counted = json.loads(row["tally"])
        tallies[row["file"]].add(Tally(dropped, counted))
    offered = np.repeat(chosen, articles["passages"].to_numpy())
    kept = first_copies(passages, PASSAGES, offered)
    drop("duplicate_passage", passages, offered & ~kept)
    return _Corpus(passages, kept, tallies)


def _store(root: Root, corpus: _Corpus, digests: Sequence[str], settings: Settings) -> Result:
    """The recipes are those of `prepare`, so each command takes the other's results as its own."""
    tally = Tally()
    for part in corpus.tallies.values():
        tally.add(replace(part, warnings=[]) if part.skipped else part)  # the report names those
    if not corpus.kept.any():
        raise no_passage_error(tally)
    own = flatten(settings, "passages", "inputs")
    recipe = Recipe("passages", VERSIONS["passages"], own, (), [digests, []])
    result = root.build(recipe, partial(_write_table, corpus, PASSAGES, tally))
    for stage, work in (
        ("phrases", partial(_write_table, corpus, PHRASES, Tally())),
        ("index", partial(_write_index, corpus)),
    ):
        recipe = Recipe(stage, VERSIONS[stage], flatten(settings, stage), [result], [[], []])
        result = root.build(recipe, work)
    return result


def _write_table(corpus: _Corpus, schema: pa.Schema, tally: Tally, folder: AnyPath) -> Outcome:
    remove_folder(folder / "data")  # what a killed attempt left

    def write(number: int, start: int) -> None:
        part = corpus.part(start, schema.names)
        with replacing(folder / "data" / f"part-{number:05}.parquet") as draft:
            pq.write_table(part, draft, ROWS_PER_GROUP, use_dictionary=_REPEATING)

    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(write, count(), corpus.starts))
    return Outcome(int(corpus.kept.sum()), tally, REPLACEABLE | skipped_details(tally))


def _write_index(corpus: _Corpus, folder: AnyPath) -> Outcome:
    remove_folder(folder / "data")
    parts = (corpus.part(start, COLUMNS) for start in corpus.starts)
    return Outcome(store_index(folder / "data", parts), Tally(), REPLACEABLE | INDEX_DETAILS)


def _outcome(name: str, passages: int, tally: Tally) -> FileOutcome:
    reason = tally.skipped.get(name)
    if passages:
        return FileOutcome(name, "read", passages, reason)
    return FileOutcome(
        name, "skipped", 0, reason or f"no passage is left ({listing(tally.dropped)})"
    )
