"""Each kind of system's replies to rows of the examples table, as rows of OUTPUTS."""

from collections.abc import Iterable, Iterator
from itertools import chain

import torch

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import collate
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.decoding.search import Decoded, search
from rejoinder.models.encoding import FIRST_PHRASE, Encoding, Example
from rejoinder.models.folder import Model
from rejoinder.models.network import Outline
from rejoinder.models.reranking import token_sentences
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result
from rejoinder.store.schemas import NO_PASSAGE, STYLES, Row
from rejoinder.store.tables import chunked, rows_with
from rejoinder.text.tokens import detokenize

POOL_BATCHES = 16  # sorted together by length


def retrieval_replies(rows: Iterable[Row], passages: Result) -> Iterator[Row]:
    """The top passage, or an empty reply where the search found none."""
    tops = {row["sample_id"]: [p["passage_id"] for p in row["passages"][:1]] for row in rows}
    found = rows_with(passages.data, "passage_id", set(chain(*tops.values())))
    texts = {passage["passage_id"]: passage["text"] for passage in found}
    for sample_id, top in tops.items():
        yield output_row({"sample_id": sample_id}, texts[top[0]] if top else "", [], top)


def own_passage_replies(rows: Iterable[Row]) -> Iterator[Row]:
    """As `retrieval_replies`, for released examples, whose passages exist only as tokens."""
    for row in rows:
        top = row["passages"][:1]
        text = " ".join(readable_sentences(top[0]["tokens"])) if top else ""
        yield output_row(row, text, [], [passage["passage_id"] for passage in top])


def readable_sentences(tokens: str) -> list[str]:
    return [detokenize(sentence.split()) for sentence in token_sentences(tokens)]


def fixed_replies(rows: Iterable[Row], text: str) -> Iterator[Row]:
    return (output_row(row, text, [], []) for row in rows)


def network_replies(
    rows: Iterable[Row],
    model: Model,
    settings: SearchSettings,
    batch_size: int,
    hybrid: HybridRules | None = None,
    oracle: bool = False,
) -> Iterator[Row]:
    """Samples that answer the same debate have the same input, which is decoded once.

    Only an oracle is shown the targets.
    """
    network, decoded = model.network, dict[str, Decoded]()
    for pool in chunked(rows, POOL_BATCHES * batch_size):
        given = pool if oracle else [row | {"sentences": []} for row in pool]
        if planned := model.encoding.spells_out_plan and not oracle:
            given = list(_with_own_plans(given, model, settings, batch_size))
        examples = model.encoding(given)
        keys = list(map(_input_key, examples))
        fresh = {key: e for key, e in zip(keys, examples, strict=True) if key not in decoded}
        for chunk in chunked(sorted(fresh, key=lambda key: len(fresh[key].source)), batch_size):
            batch = collate([fresh[key] for key in chunk]).to(network.device)
            found = search(network, batch, settings, hybrid, oracle or planned)
            decoded.update(zip(chunk, found, strict=True))
        for row, example, key in zip(pool, examples, keys, strict=True):
            output = planned_output if decoded[key].styles else _unplanned_output
            yield output(row, example, decoded[key], model.encoding)


def _with_own_plans(
    rows: list[Row], model: Model, settings: SearchSettings, batch_size: int
) -> Iterator[Row]:
    for some in chunked(rows, batch_size):
        yield from map(with_plan, some, outlines(model, some, settings))


@torch.inference_mode()
def outlines(model: Model, rows: list[Row], settings: SearchSettings) -> list[Outline]:
    batch = collate(model.encoding(rows)).to(model.network.device)
    return model.network.outline(batch, settings, oracle=False)[0]


def with_plan(row: Row, outline: Outline) -> Row:
    """With a target that has this plan and no words, for an oracle's search to follow."""
    return row | {
        "sentences": [
            {"tokens": "", "style": STYLES[style], "selected": [s - FIRST_PHRASE for s in slots]}
            for style, slots in zip(outline.styles, outline.selected, strict=True)
        ]
    }


def _input_key(example: Example) -> str:
    plan = [(sentence.style, sentence.selected) for sentence in example.sentences]
    return fingerprint(example.source, example.speakers, example.bank, plan, example.extras)


def _unplanned_output(row: Row, example: Example, decoded: Decoded, encoding: Encoding) -> Row:
    """It cites the passages that it read."""
    text = " ".join(encoding.text(example, ids) for ids in decoded.sentences)
    read = encoding.context_parts(row) if encoding.context == "passages" else []
    cited = dict.fromkeys(part["passage_id"] for part in read)
    keyphrases = [" ".join(encoding.words(example, ids)) for ids in decoded.keyphrases]
    return output_row(row, text, [], list(cited)) | {"keyphrases": keyphrases}


def planned_output(row: Row, example: Example, decoded: Decoded, encoding: Encoding) -> Row:
    chosen = [[row["bank"][slot - FIRST_PHRASE] for slot in slots] for slots in decoded.selected]
    texts = [encoding.text(example, ids) for ids in decoded.sentences]
    sentences = [
        {"text": text, "style": STYLES[style], "phrases": [phrase["tokens"] for phrase in phrases]}
        for text, style, phrases in zip(texts, decoded.styles, chosen, strict=True)
    ]
    cited = dict.fromkeys(phrase["passage_id"] for phrases in chosen for phrase in phrases)
    return output_row(
        row, " ".join(texts), sentences, [name for name in cited if name != NO_PASSAGE]
    )


def output_row(row: Row, text: str, sentences: list[Row], passage_ids: list[str]) -> Row:
    return {
        "sample_id": row["sample_id"],
        "text": text,
        "sentences": sentences,
        "passage_ids": passage_ids,
        "keyphrases": [],
    }


def target_tokens(row: Row) -> str:
    return " ".join(sentence["tokens"] for sentence in row["sentences"])
