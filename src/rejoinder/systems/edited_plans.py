"""A planner's draft that keeps to a user's pins, bans and styles."""

from collections.abc import Callable
from itertools import chain

from rejoinder.config.settings import SearchSettings
from rejoinder.errors import UserError
from rejoinder.models.batch import collate
from rejoinder.models.decoding.drafts import Draft, outlines, planned_draft, with_plan
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import FIRST_PHRASE
from rejoinder.models.folder import Model
from rejoinder.models.network import Outline
from rejoinder.store.rows import NetworkRow
from rejoinder.store.schemas import STYLES
from rejoinder.systems.edits import Edits
from rejoinder.systems.system import DeclinedError
from rejoinder.text.terms import unhyphenated
from rejoinder.text.tokens import tokenized

MAX_SEARCHES = 8  # for a reply that keeps to the bans


def edited_draft(model: Model, row: NetworkRow, edits: Edits, settings: SearchSettings) -> Draft:
    """The row's bank must hold the pins.

    A network can spell a banned phrase with tokens that we did not foresee. That spelling is
    then banned too, and the search is run again.
    """
    row = with_plan(row, _edited_plan(model, row, edits, settings))
    encoding, (example,) = model.encoding, model.encoding([row])
    batch = collate([example]).to(model.network.device)
    banned = encoding.spellings(example, {*edits.banned, *map(unhyphenated, edits.banned)})

    def offends(ids: list[int]) -> bool:
        return not edits.allows(tokenized(encoding.text(example, ids)))

    for _ in range(MAX_SEARCHES):
        (decoded,) = search(
            model.network, batch, settings, oracle=True, banned=banned, words=encoding.written
        )
        draft = planned_draft(row, example, decoded, encoding)
        if edits.allows(tokenized(draft.text)):
            return draft
        banned += _shortest_runs(list(chain(*decoded.sentences)), offends)
    raise DeclinedError("The model kept writing a banned phrase. Choose another system.")


def _edited_plan(model: Model, row: NetworkRow, edits: Edits, settings: SearchSettings) -> Outline:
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


def _shortest_runs(ids: list[int], offends: Callable[[list[int]], bool]) -> list[list[int]]:
    runs, start = [], 0
    for end in range(1, len(ids) + 1):
        if offends(ids[start:end]):
            start = max(at for at in range(start, end) if offends(ids[at:end]))
            runs.append(ids[start:end])
            start = end
    return runs
