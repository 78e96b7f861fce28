"""A root's samples as a dataset that other tools open: clean text, with history and evidence."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from rejoinder.corpus.examples import debate_of
from rejoinder.errors import UserError
from rejoinder.evaluate.corpus import released_text
from rejoinder.evaluate.dataset_card import check_folder, write_card
from rejoinder.evaluate.replies import readable_sentences
from rejoinder.progress import bar
from rejoinder.records import Passage
from rejoinder.retrieve.passage_store import PassageStore
from rejoinder.store.paths import replacing
from rejoinder.store.root import Result, Root
from rejoinder.store.rows import Sample
from rejoinder.store.schemas import EXPORTED, Row
from rejoinder.store.splits import read_examples, split_folder, split_size
from rejoinder.store.tables import read_rows, write_rows

INSTRUCTION = "Write a counter-argument to the post, as the next reply in its debate."

_SPEAKERS = {"author": "The post's author", "other": "Someone else"}
_CITED = [field.name for field in EXPORTED.field("evidence").type.value_type]


class Format(NamedTuple):
    suffix: str
    write: Callable[[Path, Iterable[Row]], object]  # into a split's folder


def export(
    root: Root, examples: Result, splits: Sequence[str], folder: Path, form: str, notice: str
) -> dict[str, int]:
    """Gives the size of each split. The folder may have other splits of the same export."""
    sizes = {split: split_size(examples, split) for split in splits}
    check_folder(folder, examples, form)
    try:
        write_card(folder, examples, form, FORMATS[form].suffix, notice)  # It claims the folder.
        for split, size in sizes.items():
            FORMATS[form].write(folder / split, _counted(_rows(root, examples, split), split, size))
        write_card(folder, examples, form, FORMATS[form].suffix, notice)
    except (PermissionError, NotADirectoryError) as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error
    return sizes


def _counted(rows: Iterable[Row], label: str, total: int) -> Iterator[Row]:
    with bar(label, total) as progress:
        for done, row in enumerate(rows):
            progress.show(done, note="samples")
            yield row


def _rows(root: Root, examples: Result, split: str) -> Iterator[Row]:
    made = _from_corpus if "samples" in examples.upstream else _from_tokens
    for sample, passages in made(root, examples, split):
        yield {
            "id": sample["sample_id"],
            "thread_id": sample["thread_id"],
            "context_id": sample["context_id"],
            "title": sample["title"],
            "post": sample["post"],
            "history": [vars(turn) for turn in debate_of(sample).history],
            "evidence": [{key: getattr(passage, key) for key in _CITED} for passage in passages],
            "evidence_query": sample["query_source"],
            "target": sample["target"],
        }


def _from_corpus(
    root: Root, examples: Result, split: str
) -> Iterator[tuple[Sample, list[Passage]]]:
    """Only the passages' ids are held in memory, since the two tables are in different orders."""
    columns = ["sample_id", "query_source", "passages"]
    found = {
        row["sample_id"]: (
            row["query_source"],
            [sys.intern(p["passage_id"]) for p in row["passages"]],
        )
        for row in read_examples(split_folder(examples, split), columns)
    }
    store = PassageStore(root.source(examples, "phrases"))
    for row in read_rows(root.source(examples, "samples").data):
        if row["sample_id"] in found:
            query, ids = found[row["sample_id"]]
            yield cast(Sample, row | {"query_source": query}), store.fetch(ids)


def _from_tokens(_: Root, examples: Result, split: str) -> Iterator[tuple[Sample, list[Passage]]]:
    """Released examples have no text but their tokens."""
    for row in read_rows(split_folder(examples, split)):
        passages = [
            Passage(p["passage_id"], "", " ".join(readable_sentences(p["tokens"])))
            for p in row["passages"]
        ]
        yield cast(Sample, row | released_text(row)), passages


def _write_chats(folder: Path, rows: Iterable[Row]) -> None:
    with replacing(folder / "part-0.jsonl") as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(
            json.dumps({"id": row["id"], "messages": _chat(row)}) + "\n" for row in rows
        )


def _chat(row: Mapping[str, Any]) -> list[dict[str, str]]:
    """The debate is one message, because many chat templates refuse two of one role in a row."""
    parts = [f"Post: {row['title']}\n\n{row['post']}".strip()]
    parts += [f"{_SPEAKERS[turn['speaker']]}: {turn['text']}" for turn in row["history"]]
    parts += [f"Evidence [{n}]: {p['text']}" for n, p in enumerate(row["evidence"], start=1)]
    contents = {"system": INSTRUCTION, "user": "\n\n".join(parts), "assistant": row["target"]}
    return [{"role": role, "content": content} for role, content in contents.items()]


FORMATS = {
    "parquet": Format("parquet", partial(write_rows, schema=EXPORTED)),
    "chat": Format("jsonl", _write_chats),
}
