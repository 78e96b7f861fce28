"""Stage `corpus`: what a report says of the data (thesis 6.1), and the samples that it shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from rejoinder.evaluate.documents import Averages, Corpus, SplitSize, StageCounts
from rejoinder.evaluate.held_out import shown_rows
from rejoinder.evaluate.replies import readable_sentences, target_tokens
from rejoinder.evaluate.scores.diversity import describe
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.rows import SampleText
from rejoinder.store.schemas import SPLITS, Row
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import pieces, read_piece, read_rows, rows_with
from rejoinder.store.tally import Tally

VERSION = 2

_NAME = "corpus.json"
_SENTENCE_END = r' [.?!] [^.?!")]'
_COLUMNS = ["thread_id", "context_id", "depth", "query_source", "post", "bank", "sentences"]


def describe_corpus(root: Root, examples: Result) -> Corpus:
    def work(folder: AnyPath) -> Outcome:
        splits = [split for split in SPLITS if examples.counted.get(f"{split}_examples")]
        measured = {split: _measure_split(split_folder(examples, split)) for split in splits}
        every = pa.concat_tables(measured.values())
        tested = list(read_rows(split_folder(examples, "test"), ["thread_id", "sentences"]))
        depths = Counter(every["depth"].to_pylist())
        corpus: Corpus = {
            "splits": {split: _sizes(table) for split, table in measured.items()},
            "averages": _averages(every),
            "history_lengths": [depths[turns] for turns in range(max(depths) + 1)],
            "human": describe([*map(target_tokens, tested)], [r["thread_id"] for r in tested]),
            "examples": _shown_samples(root, examples),
        }
        write_document(folder / "data" / _NAME, corpus)
        return Outcome(len(every), Tally(), {})

    result = root.build(Recipe("corpus", VERSION, {}, [examples]), work)
    stages = [root.source(examples, stage) for stage in examples.upstream] + [examples]
    drops = {
        s.stage: StageCounts(rows=s.rows, dropped=s.dropped, warnings=s.warnings) for s in stages
    }
    return cast(Corpus, read_document(result.data / _NAME)) | {"stages": drops}


def _measure_split(folder: AnyPath) -> pa.Table:
    """A row of counts for each example."""
    return pa.concat_tables(_measure(read_piece(piece, _COLUMNS)) for piece in pieces(folder))


def _measure(examples: pa.Table) -> pa.Table:
    targets = examples["sentences"].to_pylist()
    counts = {
        "post_tokens": pc.add(pc.count_substring(examples["post"], " "), 1),
        "post_sentences": pc.add(pc.count_substring_regex(examples["post"], _SENTENCE_END), 1),
        "bank": pc.list_value_length(examples["bank"]),
        "tokens": [sum(s["tokens"].count(" ") + 1 for s in target) for target in targets],
        "sentences": [len(target) for target in targets],
        "selected": [len({at for s in target for at in s["selected"]}) for target in targets],
    }
    kept = {name: examples[name] for name in ("thread_id", "context_id", "depth", "query_source")}
    return pa.table(kept | counts)


def _sizes(split: pa.Table) -> SplitSize:
    """Table 6.1."""
    return {
        "samples": len(split),
        "contexts": pc.count_distinct(split["context_id"]).as_py(),
        "threads": pc.count_distinct(split["thread_id"]).as_py(),
    }


def _averages(every: pa.Table) -> dict[str, Averages]:
    """Table 6.2. Each row's phrases are those of the examples that were queried with it."""

    def mean(column: str, queried_with: str = "") -> float | None:
        rows = every.filter(pc.field("query_source") == queried_with) if queried_with else every
        value: float | None = pc.mean(rows[column]).as_py()
        return value

    return {
        source: {
            "tokens": mean(f"{prefix}tokens"),
            "sentences": mean(f"{prefix}sentences"),
            "bank": mean("bank", source),
            "selected": mean("selected", source),
        }
        for source, prefix in (("post", "post_"), ("target", ""))
    }


def _shown_samples(root: Root, examples: Result) -> list[SampleText]:
    ids = [row["sample_id"] for row in shown_rows(examples)]
    return sorted(sample_texts(root, examples, ids), key=lambda row: ids.index(row["sample_id"]))


def sample_texts(root: Root, examples: Result, ids: Iterable[str]) -> Iterator[SampleText]:
    """Test samples as clean text. Released ones have only tokens, with the title in the post."""
    if "samples" in examples.upstream:
        table, columns = root.source(examples, "samples").data, list(SampleText.__annotations__)
        yield from cast(Iterator[SampleText], rows_with(table, "sample_id", ids, columns))
        return
    yield from map(released_text, rows_with(split_folder(examples, "test"), "sample_id", ids))


def released_text(example: Row) -> SampleText:
    title, *post = readable_sentences(example["post"])
    return {
        "sample_id": example["sample_id"],
        "title": title,
        "post": " ".join(post),
        "history": [],
        "target": " ".join(readable_sentences(target_tokens(example))),
    }
