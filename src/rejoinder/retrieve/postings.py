"""Builds the embedded index: for each stem, the passages that hold it and its BM25 score in each.

The stems come from our tokeniser and the formula is Lucene's, so every engine gives the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rejoinder.retrieve.queries import K1, B, idf
from rejoinder.store.documents import write_document
from rejoinder.store.paths import AnyPath, copy_folder
from rejoinder.store.tables import chunked
from rejoinder.text.terms import token_terms

STEMS = "stems.json"
COLUMNS = ("passage_id", "tokens")  # those of PHRASES that an index is made from
COUNTERS = 2  # threads, each of which holds one table
_EXACT_LENGTHS = 24

Integers = NDArray[np.int64]
Counts = tuple[list[str], NDArray[np.int32]]


def store_index(folder: AnyPath, tables: Iterable[pa.Table]) -> int:
    """As `build_index`, in a new folder that may be remote."""
    if isinstance(folder, Path):
        folder.mkdir()
        return build_index(folder, tables)
    with TemporaryDirectory() as local:
        rows = build_index(Path(local), tables)
        copy_folder(Path(local), folder)
    return rows


def build_index(folder: Path, tables: Iterable[pa.Table]) -> int:
    """Index one or more passages in an empty folder. Few tables of COLUMNS are held at a time."""
    stems: dict[str, int] = {}
    ids, lengths = [], []
    holders = np.zeros(0, np.int64)  # how many passages hold each stem
    with TemporaryFile(dir=folder) as counted:
        for table, (own, postings) in _counted(tables):
            numbers = np.array([stems.setdefault(stem, len(stems)) for stem in own], np.int32)
            postings[0] = numbers[postings[0]]
            np.save(counted, postings)
            stem, passage, uses = postings
            ids.append(id_numbers(table["passage_id"].to_pylist()))
            lengths.append(np.bincount(passage, uses, len(table)).astype(np.int64))
            holders = np.pad(holders, (0, len(stems) - len(holders)))
            holders += np.bincount(stem, minlength=len(stems))
        counted.seek(0)
        _write_postings(folder, counted, lengths, holders)
    np.save(folder / "ids.npy", np.concatenate(ids))
    write_document(folder / STEMS, {"stems": list(stems)})
    return sum(map(len, ids))


def id_numbers(ids: Iterable[str]) -> NDArray[np.uint64]:
    return np.frombuffer(bytes.fromhex("".join(ids)), ">u8").astype(np.uint64)


def _counted(tables: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, Counts]]:
    with ThreadPoolExecutor(COUNTERS) as counters:
        for batch in chunked(tables, COUNTERS):
            yield from zip(batch, counters.map(_count, batch), strict=True)


def _count(table: pa.Table) -> Counts:
    """The table's stems, and three sorted rows: a stem's place, a text's, and its uses there."""
    stems: dict[str, int] = {}
    tokens = pc.ascii_split_whitespace(table["tokens"].combine_chunks())
    words = tokens.flatten().dictionary_encode()
    terms = list(map(token_terms, words.dictionary.to_pylist()))
    numbers = pa.ListArray.from_arrays(
        np.cumsum([0, *map(len, terms)], dtype=np.int32),
        np.array([stems.setdefault(s, len(stems)) for some in terms for s in some], np.int64),
    ).take(words.indices)  # for each token, those of its stems
    text = pc.list_parent_indices(tokens).to_numpy()[pc.list_parent_indices(numbers).to_numpy()]
    pairs, uses = np.unique(numbers.flatten().to_numpy() << 32 | text, return_counts=True)
    return list(stems), np.stack([pairs >> 32, pairs & 2**32 - 1, uses], dtype=np.int32)


def _write_postings(
    folder: Path, counted: IO[bytes], lengths: Sequence[Integers], holders: Integers
) -> None:
    """Each stem's postings lie together, from `starts[stem]`, in the order of the passages."""
    total = sum(map(len, lengths))
    mean_length = max(sum(part.sum() for part in lengths), 1) / total
    rarity = idf(holders, total)
    starts = np.concatenate([[0], np.cumsum(holders)])
    passages = _reserved(folder / "passages.npy", starts[-1], np.int32)
    scores = _reserved(folder / "scores.npy", starts[-1], np.float32)
    free, first = starts[:-1].copy(), 0
    for part in lengths:
        stem, passage, uses = np.load(counted)
        offsets = np.flatnonzero(np.diff(stem, prepend=-1))  # where each stem's postings begin
        present, counts = stem[offsets], np.diff(offsets, append=len(stem))
        places = np.repeat(free[present] - offsets, counts) + np.arange(len(stem))
        damping = K1 * (1 - B + B * _as_lucene_stores(part) / mean_length)
        passages[places] = first + passage
        scores[places] = rarity[stem] * (K1 + 1) * uses / (uses + damping[passage])
        free[present] += counts
        first += len(part)
    np.save(folder / "starts.npy", starts)


def _reserved(path: Path, size: int, kind: type[np.generic]) -> NDArray[np.generic]:
    """Written out before it is mapped, so that a full disk is an error and not a SIGBUS."""
    np.save(path, np.zeros(size, kind))
    mapped: NDArray[np.generic] = np.load(path, mmap_mode="r+")
    return mapped


def _as_lucene_stores(lengths: Integers) -> Integers:
    """In one byte: what a length has over 24 is cut to its four leading bits."""
    over = np.maximum(lengths - _EXACT_LENGTHS, 0)
    cut: Integers = np.maximum(np.frexp(over)[1] - 4, 0)
    return lengths - over + (over >> cut << cut)
