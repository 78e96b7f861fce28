"""The replies of the system `rebuttal` to test samples."""

from collections.abc import Iterable, Iterator

import torch

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.evaluate.corpus import sample_texts
from rejoinder.evaluate.replies import output_row
from rejoinder.progress import bar
from rejoinder.retrieve.library import Library
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import Row
from rejoinder.systems.quotes import unsaid
from rejoinder.systems.rebuttal import Rebutter


def rebuttal_replies(
    rows: Iterable[Row], root: Root, examples: Result, settings: Settings, device: torch.device
) -> Iterator[Row]:
    """Each debate is answered once, as `reply` answers it."""
    if "index" not in examples.upstream:
        raise UserError("rebuttal searches an index, and released examples have none.")
    library = Library(root, root.source(examples, "index"), settings)
    rebutter = Rebutter(library, settings.rebuttal, device)
    by_context: dict[str, list[Row]] = {}
    for row in rows:
        by_context.setdefault(row["context_id"], []).append(row)
    debates = {samples[0]["sample_id"]: samples for samples in by_context.values()}
    with bar("rebuttal, replies", len(debates)) as progress:
        for done, sample in enumerate(sample_texts(root, examples, debates)):
            progress.show(done, note="debates")
            allowed = unsaid(turn["text"] for turn in sample["history"])
            quotes = rebutter.rebut(dict(sample), allowed).quotes
            text = " ".join(quote.text for quote in quotes)
            cited = list(dict.fromkeys(quote.passage["passage_id"] for quote in quotes))
            yield from (output_row(row, text, [], cited) for row in debates[sample["sample_id"]])
