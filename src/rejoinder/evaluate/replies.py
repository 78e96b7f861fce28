"""Replies as the rows of an outputs table, and back again."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from rejoinder.config.systems import SystemConfig, load_system
from rejoinder.models.reranking import token_sentences
from rejoinder.records import Passage, Reply, Sentence, passage_of
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import NO_PASSAGE, Row
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows, rows_with
from rejoinder.systems.registry import describe, system_class
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import detokenize, holds, tokenized

DESCRIPTION = "system.json"


class Description(NamedTuple):
    """What scoring needs to know of a system. It is stored, so scoring runs no user's code."""

    text: str
    pretrained_models: list[str]  # the settings that name them
    rated: bool  # it joins a rating study without being named


def write_description(folder: AnyPath, description: Description) -> None:
    write_document(folder / DESCRIPTION, description._asdict())


def read_description(outputs: Result) -> Description:
    """The first release stored none, and had only our own systems."""
    if (path := outputs.path / DESCRIPTION).exists():
        return Description(**read_document(path))
    return described(load_system(outputs.stage.removeprefix("outputs/")))


def described(config: SystemConfig) -> Description:
    kind = system_class(config)
    rated = kind.rated and not config.oracle
    return Description(describe(config), list(kind.pretrained_models), rated)


def output_row(reply: Reply) -> Row:
    """A row of OUTPUTS, but for its `sample_id`."""
    return asdict(reply) | {"passage_ids": [passage.passage_id for passage in reply.evidence]}


def read_replies(
    root: Root, outputs: Result, sample_ids: Iterable[str] | None = None
) -> dict[str, Reply]:
    """A system's stored replies by sample, from a table of any release."""
    data, system = outputs.data, outputs.stage.removeprefix("outputs/")
    rows = list(read_rows(data) if sample_ids is None else rows_with(data, "sample_id", sample_ids))
    if older := [row for row in rows if row.get("evidence") is None]:
        _add_sources(root, root.source(outputs, "examples"), older)
    return {row["sample_id"]: _reply(system, row) for row in rows}


def _sentence(row: Row) -> Sentence:
    phrases, ids = tuple(row["phrases"]), tuple(row["passage_ids"])
    return Sentence(row["text"], row["style"], phrases, ids, row["kind"], row.get("lead") or "")


def _reply(system: str, row: Row) -> Reply:
    return Reply(
        system=system,
        text=row["text"],
        sentences=tuple(map(_sentence, row["sentences"])),
        evidence=tuple(map(passage_of, row["evidence"])),
        bank=tuple(row["bank"]),
        notes=tuple(row["notes"]),
        keyphrases=tuple(row.get("keyphrases") or ()),
        plan=tuple(row.get("plan") or ()),
    )


def _add_sources(root: Root, examples: Result, rows: list[Row]) -> None:
    """Complete the first release's rows, which kept only the ids of a whole reply's passages.

    A planned phrase's passage is in its example's bank, and a quote's is the one that holds it.
    """
    passages = example_passages(root, examples, {p for row in rows for p in row["passage_ids"]})
    ids, folder = [row["sample_id"] for row in rows], split_folder(examples, "test")
    banks = {
        e["sample_id"]: e["bank"]
        for e in rows_with(folder, "sample_id", ids, ["sample_id", "bank"])
    }
    for row in rows:
        origins = {phrase["tokens"]: phrase["passage_id"] for phrase in banks[row["sample_id"]]}
        planned = dict.fromkeys(p for sentence in row["sentences"] for p in sentence["phrases"])
        evidence = [
            replace(passages[source], phrases=tuple(p for p in planned if origins[p] == source))
            for source in row["passage_ids"]
        ]
        for sentence in row["sentences"]:
            sources = dict.fromkeys(origins[phrase] for phrase in sentence["phrases"])
            sentence |= {
                "passage_ids": [s for s in sources if s != NO_PASSAGE],
                "kind": "reasoning",
            }
        row |= {
            "bank": list(origins) if row["sentences"] else [],
            "sentences": row["sentences"] or list(map(asdict, _quotes(row["text"], evidence))),
            "evidence": list(map(asdict, evidence)),
            "notes": [],
        }


def _quotes(text: str, evidence: list[Passage]) -> list[Sentence]:
    """The text's sentences if every one is quoted, and otherwise none. They have no style."""
    quotes = []
    for sentence in split_sentences(text):
        tokens = tokenized(sentence)
        source = next((p for p in evidence if holds(tokenized(p.text), tokens)), None)
        if not source:
            return []
        quotes.append(Sentence(sentence, "", (), (source.passage_id,), "quote"))
    return quotes


def example_passages(root: Root, examples: Result, ids: Collection[str]) -> dict[str, Passage]:
    """Passages of the corpus that the examples were made from, by id.

    Released examples have no corpus. They have only their own passages, as tokens with no link.
    """
    if not ids:
        return {}
    if "phrases" in examples.upstream:
        rows = rows_with(root.source(examples, "phrases").data, "passage_id", ids)
        return {row["passage_id"]: passage_of(row) for row in rows}
    tokens = {
        passage["passage_id"]: passage["tokens"]
        for row in read_rows(split_folder(examples, "test"), ["passages"])
        for passage in row["passages"]
    }
    return {name: Passage(name, "", " ".join(readable_sentences(tokens[name])), ()) for name in ids}


def readable_sentences(tokens: str) -> list[str]:
    return [detokenize(sentence.split()) for sentence in token_sentences(tokens)]


def target_tokens(row: Mapping[str, Any]) -> str:
    return " ".join(sentence["tokens"] for sentence in row["sentences"])
