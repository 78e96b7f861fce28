"""What a network writes for rows of the examples table, decoded in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import torch

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import collate
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.decoding.search import Decoded, search
from rejoinder.models.encoding import FIRST_PHRASE, Encoding, Example
from rejoinder.models.folder import Model
from rejoinder.models.network import Outline
from rejoinder.records import Sentence
from rejoinder.store.ids import fingerprint
from rejoinder.store.rows import NetworkRow, Tokens
from rejoinder.store.schemas import NO_PASSAGE, STYLES
from rejoinder.store.tables import chunked

POOL_BATCHES = 16  # so many batches are sorted together by length, which saves padding


@dataclass(frozen=True)
class Draft:
    """A network's reply, which knows its sources only by their ids."""

    text: str
    sentences: tuple[Sentence, ...]  # empty for a network that makes no plan
    passage_ids: tuple[str, ...]  # that gave the planned phrases or, with no plan, that were read
    keyphrases: tuple[str, ...] = ()


def network_replies(
    rows: Iterable[NetworkRow],
    model: Model,
    settings: SearchSettings,
    batch_size: int,
    hybrid: HybridRules | None = None,
    oracle: bool = False,
) -> Iterator[Draft]:
    """A draft for each row, in order. Rows with the same input are decoded once.

    Only an oracle is shown the targets, so otherwise a row's `sentences` may be empty.
    """
    network, decoded = model.network, dict[str, Decoded]()
    for pool in chunked(rows, POOL_BATCHES * batch_size):
        given = pool if oracle else [with_plan(row, Outline()) for row in pool]
        if planned := model.encoding.spells_out_plan and not oracle:
            given = list(_with_own_plans(given, model, settings, batch_size))
        examples = model.encoding(given)
        keys = list(map(_input_key, examples))
        fresh = {key: e for key, e in zip(keys, examples, strict=True) if key not in decoded}
        for chunk in chunked(sorted(fresh, key=lambda key: len(fresh[key].source)), batch_size):
            batch = collate([fresh[key] for key in chunk]).to(network.device)
            found = search(
                network, batch, settings, hybrid, oracle or planned, words=model.encoding.written
            )
            decoded.update(zip(chunk, found, strict=True))
        for row, example, key in zip(pool, examples, keys, strict=True):
            draft = planned_draft if decoded[key].styles else _unplanned_draft
            yield draft(row, example, decoded[key], model.encoding)


def _with_own_plans(
    rows: list[NetworkRow], model: Model, settings: SearchSettings, batch_size: int
) -> Iterator[NetworkRow]:
    for some in chunked(rows, batch_size):
        yield from map(with_plan, some, outlines(model, some, settings))


@torch.inference_mode()
def outlines(model: Model, rows: list[NetworkRow], settings: SearchSettings) -> list[Outline]:
    """The network's own plan for each row."""
    examples = model.encoding([with_plan(row, Outline()) for row in rows])
    batch = collate(examples).to(model.network.device)
    return model.network.outline(batch, settings, oracle=False)[0]


def with_plan(row: NetworkRow, outline: Outline) -> NetworkRow:
    """The row, with sentences that have this plan and no words, for the search to follow."""
    return {
        **row,
        "sentences": [
            {"tokens": "", "style": STYLES[style], "selected": [s - FIRST_PHRASE for s in slots]}
            for style, slots in zip(outline.styles, outline.selected, strict=True)
        ],
    }


def planned_draft(row: NetworkRow, example: Example, decoded: Decoded, encoding: Encoding) -> Draft:
    sentences = []
    for ids, style, slots in zip(decoded.sentences, decoded.styles, decoded.selected, strict=True):
        chosen = [row["bank"][slot - FIRST_PHRASE] for slot in slots]
        phrases = tuple(phrase["tokens"] for phrase in chosen)
        sources = _sources(phrase["passage_id"] for phrase in chosen)
        sentences.append(Sentence(encoding.text(example, ids), STYLES[style], phrases, sources))
    return Draft(
        text=" ".join(sentence.text for sentence in sentences),
        sentences=tuple(sentences),
        passage_ids=_sources(name for sentence in sentences for name in sentence.passage_ids),
    )


def _unplanned_draft(
    row: NetworkRow, example: Example, decoded: Decoded, encoding: Encoding
) -> Draft:
    read = encoding.context_parts(row) if encoding.context == "passages" else []
    return Draft(
        text=" ".join(encoding.text(example, ids) for ids in decoded.sentences),
        sentences=(),
        passage_ids=_sources(cast(Tokens, part)["passage_id"] for part in read),
        keyphrases=tuple(" ".join(encoding.words(example, ids)) for ids in decoded.keyphrases),
    )


def _sources(passage_ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(passage_ids) if name != NO_PASSAGE)


def _input_key(example: Example) -> str:
    plan = [(sentence.style, sentence.selected) for sentence in example.sentences]
    return fingerprint(example.source, example.speakers, example.bank, plan, example.extras)
