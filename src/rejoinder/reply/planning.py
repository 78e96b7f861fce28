"""A trained planner's reply: it plans, the user's edits are laid over that, and it writes."""

from collections.abc import Callable, Sequence
from itertools import chain

from rejoinder.config.settings import SearchSettings, Settings
from rejoinder.corpus.examples import build_input
from rejoinder.corpus.turns import turn_phrases
from rejoinder.errors import UserError
from rejoinder.evaluate.replies import outlines, planned_output, with_plan
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import FIRST_PHRASE
from rejoinder.models.folder import Model
from rejoinder.models.network import Outline
from rejoinder.reply.edits import Edits, unhyphenated
from rejoinder.reply.result import Reply, Sentence, cited
from rejoinder.store.schemas import NO_PASSAGE, STYLES, Row
from rejoinder.text.tokens import holds, tokenized

NOTE = "Written by a model. The sources back the planned phrases, not the sentences."
MAX_SEARCHES = 8  # for a reply that keeps to the bans


def planned_reply(
    name: str,
    model: Model,
    sample: Row,
    passages: Sequence[Row],
    edits: Edits,
    holding: Callable[[str], list[Row]],
    settings: Settings,
) -> Reply:
    spoken = [
        p for p in turn_phrases(sample, settings) if edits.allows(p) and p not in edits.pinned
    ]
    given = build_input(sample, list(map(edits.cleared, passages)), settings.examples, spoken)
    row: Row = {"sample_id": "", "sentences": [], **given}
    sources = {passage["passage_id"]: passage for passage in passages}
    notes, banked = [NOTE], {phrase["tokens"] for phrase in row["bank"]}
    for phrase in (phrase for phrase in edits.pinned if phrase not in banked):
        found = ([p for p in passages if holds(p["tokens"], phrase)] or holding(phrase))[:1]
        sources |= {passage["passage_id"]: passage for passage in found}
        row["bank"].append(
            {"passage_id": found[0]["passage_id"] if found else NO_PASSAGE, "tokens": phrase}
        )
        if not found:
            notes.append(f"No passage was found for the pinned '{phrase}', so it has no source.")

    origins = {phrase["tokens"]: phrase["passage_id"] for phrase in row["bank"]}
    plan = _edited_plan(model, row, edits, settings.search)
    sentences = []
    for own in _written(model, with_plan(row, plan), edits, settings.search):
        ids = dict.fromkeys(origins[p] for p in own["phrases"] if origins[p] != NO_PASSAGE)
        sentences.append(Sentence(own["text"], own["style"], tuple(own["phrases"]), tuple(ids)))
    used = [p for sentence in sentences for p in sentence.phrases if origins[p] != NO_PASSAGE]
    evidence = cited((sources[origins[phrase]], [phrase]) for phrase in used)
    text = " ".join(sentence.text for sentence in sentences)
    return Reply(name, text, tuple(sentences), evidence, tuple(origins), tuple(notes))


def _edited_plan(model: Model, row: Row, edits: Edits, settings: SearchSettings) -> Outline:
    """A pin that the model passed over goes to the sentence with the fewest phrases."""
    most, wanted = model.network.settings.max_sentences, max(edits.styles, default=0)
    if wanted > most:
        raise UserError(f"This model writes at most {most} sentences, so none is {wanted}.")
    (outline,) = outlines(model, [row], settings)
    added = wanted - len(outline.styles)
    styles = [*outline.styles, *[STYLES.index("filler")] * added]
    selected = [*map(list, outline.selected), *([] for _ in range(added))]
    for number, style in edits.styles.items():
        styles[number - 1] = STYLES.index(style)
    offered = [phrase["tokens"] for phrase in row["bank"]]
    for slot in (FIRST_PHRASE + offered.index(phrase) for phrase in edits.pinned):
        if not any(slot in slots for slots in selected):
            min(selected, key=len).append(slot)
    return Outline(styles, selected)


def _written(model: Model, row: Row, edits: Edits, settings: SearchSettings) -> list[Row]:
    """The planned sentences. A banned phrase that is spelt in a new way is banned in that too."""
    encoding, (example,) = model.encoding, model.encoding([row])
    batch = collate([example]).to(model.network.device)
    banned = encoding.spellings(example, {*edits.banned, *map(unhyphenated, edits.banned)})

    def offends(ids: list[int]) -> bool:
        return not edits.allows(tokenized(encoding.text(example, ids)))

    for _ in range(MAX_SEARCHES):
        (decoded,) = search(model.network, batch, settings, oracle=True, banned=banned)
        output = planned_output(row, example, decoded, encoding)
        if edits.allows(tokenized(output["text"])):
            return list(output["sentences"])
        banned += _shortest_runs(list(chain(*decoded.sentences)), offends)
    raise UserError("The model kept writing a banned phrase. Choose another system.")


def _shortest_runs(ids: list[int], offends: Callable[[list[int]], bool]) -> list[list[int]]:
    runs, start = [], 0
    for end in range(1, len(ids) + 1):
        if offends(ids[start:end]):
            start = max(at for at in range(start, end) if offends(ids[at:end]))
            runs.append(ids[start:end])
            start = end
    return runs
