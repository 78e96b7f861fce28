"""A trained planner's reply: it plans, the user's edits are laid over that, and it writes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from rejoinder.config.settings import SearchSettings, Settings
from rejoinder.errors import UserError
from rejoinder.evaluate.replies import planned_output
from rejoinder.evidence.examples import build_input
from rejoinder.model import encoding
from rejoinder.model.batch import collate
from rejoinder.model.encoding import FIRST_PHRASE, Example
from rejoinder.model.folder import Model
from rejoinder.model.search import search
from rejoinder.reply.edits import Edits, holds, unhyphenated
from rejoinder.reply.result import Reply, Sentence, cited
from rejoinder.store.schemas import STYLES, Row
from rejoinder.text.tokens import EOS

NOTE = "Written by a model. The sources back the planned phrases, not the sentences."


def planned_reply(
    name: str,
    model: Model,
    sample: Row,
    passages: Sequence[Row],
    edits: Edits,
    holding: Callable[[str], list[Row]],
    settings: Settings,
) -> Reply:
    row: Row = {
        "sample_id": "",
        "sentences": [],
        **build_input(sample, passages, settings.examples),
    }
    sources = {passage["passage_id"]: passage for passage in passages}
    bank = {phrase["tokens"]: sources[phrase["passage_id"]] for phrase in row["bank"]}
    notes = [NOTE]
    for phrase in (phrase for phrase in edits.pinned if phrase not in bank):
        found = [p for p in passages if holds(p["tokens"], phrase)] or holding(phrase)
        row["bank"].append(
            {"passage_id": found[0]["passage_id"] if found else "", "tokens": phrase}
        )
        if found:
            bank[phrase] = found[0]
        else:
            notes.append(f"No passage was found for the pinned '{phrase}', so it has no source.")

    offered = [phrase["tokens"] for phrase in row["bank"]]
    (example,) = model.encoding([row])
    pinned = [FIRST_PHRASE + offered.index(phrase) for phrase in edits.pinned]
    plan = _edited_plan(model, example, pinned, edits, settings.search)
    batch = collate([replace(example, sentences=plan)]).to(model.network.device)
    banned = _banned_ids(model, example, edits)
    (decoded,) = search(model.network, batch, settings.search, oracle=True, banned=banned)
    output = planned_output(row, example, decoded, model.encoding)
    sentences = [Sentence(s["text"], s["style"], tuple(s["phrases"])) for s in output["sentences"]]
    used = [phrase for sentence in sentences for phrase in sentence.phrases if phrase in bank]
    evidence = cited((bank[phrase], [phrase]) for phrase in used)
    return Reply(name, output["text"], tuple(sentences), evidence, tuple(offered), tuple(notes))


@torch.inference_mode()
def _edited_plan(
    model: Model, example: Example, pinned: Sequence[int], edits: Edits, settings: SearchSettings
) -> list[encoding.Sentence]:
    """A pin that the model passed over goes to the sentence with the fewest phrases."""
    most, wanted = model.network.settings.max_sentences, max(edits.styles, default=0)
    if wanted > most:
        raise UserError(f"This model writes at most {most} sentences, so none is {wanted}.")
    batch = collate([example]).to(model.network.device)
    (outline,), _ = model.network.outline(batch, settings, oracle=False)
    added = wanted - len(outline.styles)
    styles = [*outline.styles, *[STYLES.index("filler")] * added]
    selected = [*map(list, outline.selected), *([] for _ in range(added))]
    for number, style in edits.styles.items():
        styles[number - 1] = STYLES.index(style)
    for slot in pinned:
        if not any(slot in slots for slots in selected):
            min(selected, key=len).append(slot)
    return [encoding.Sentence([EOS], *planned) for planned in zip(styles, selected, strict=True)]


def _banned_ids(model: Model, example: Example, edits: Edits) -> list[list[int]]:
    """Of the phrases that the model has the words for."""
    words = [*model.encoding.vocabulary.tokens, *example.unknown] if edits.banned else []
    ids = {word: number for number, word in enumerate(words)}
    spellings = {*edits.banned, *map(unhyphenated, edits.banned)}
    spellings |= {word for word in words if "-" in word and not edits.allows(word)}
    phrases = [phrase.split() for phrase in spellings]
    return [[ids[word] for word in phrase] for phrase in phrases if ids.keys() >= set(phrase)]
