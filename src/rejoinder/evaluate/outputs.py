"""Stage `outputs/<system>`: a system's replies to the test split."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import System
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.evaluate.held_out import rows_to_answer
from rejoinder.evaluate.likelihood import likelihood_counts, likelihood_scores
from rejoinder.evaluate.replies import (
    fixed_replies,
    network_replies,
    own_passage_replies,
    retrieval_replies,
)
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.folder import load_model
from rejoinder.models.histories import COLUMNS, swapped_histories, with_history
from rejoinder.models.pretrained.loading import folder_digests
from rejoinder.models.vocabulary import read_vocabulary_table
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, remove_folder
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import OUTPUTS, Row
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows, write_rows
from rejoinder.store.tally import Tally

VERSION = 1
REBUTTAL_VERSION = 1  # apart, so that a change to it redoes no other system's replies


def generate_all(
    root: Root, sources: Mapping[System, Result], settings: Settings, world: World
) -> list[Result]:
    """A trained system's source is its model, and any other's the examples."""
    return [
        (_generate_trained if system.trained else _generate_untrained)(
            root, system, source, settings, world
        )
        for system, source in sources.items()
    ]


def _generate_untrained(
    root: Root, system: System, examples: Result, settings: Settings, world: World
) -> Result:
    def work(folder: AnyPath) -> Outcome:
        _clear(folder, world)
        every = rows_to_answer(examples, ["passages"], settings.test.debates, system.name)
        rows = _own_share(every, world)
        if system.kind == "generic":
            replies = fixed_replies(rows, system.reply)
        elif system.kind == "rebuttal":
            from rejoinder.evaluate.rebuttals import rebuttal_replies

            replies = rebuttal_replies(rows, root, examples, settings, world.device)
        elif "passages" in examples.upstream:
            replies = retrieval_replies(rows, root.source(examples, "passages"))
        else:
            replies = own_passage_replies(rows)
        written = write_rows(folder / "data", replies, OUTPUTS, world.rank)
        return Outcome(sum(world.gather(written)), Tally(), {})

    version, chosen, files = VERSION, _chosen(system, settings), []
    if system.kind == "rebuttal":
        version, chosen = REBUTTAL_VERSION, chosen | flatten(settings, "rebuttal")
        files = [folder_digests(settings.rebuttal.reranker, settings.rebuttal.entailment)]
    recipe = Recipe(f"outputs/{system.name}", version, chosen, [examples], files)
    return world.build(root, recipe, work)


def _clear(folder: AnyPath, world: World) -> None:
    """A killed attempt may have had more members."""
    if world.is_main:
        remove_folder(folder / "data")
    world.gather(None)


def _own_share(rows: Iterable[Row], world: World) -> Iterator[Row]:
    """Whole threads, since their samples often have the same input."""
    return (row for row in rows if int(text_id(row["thread_id"]), 16) % world.size == world.rank)


def _chosen(system: System, settings: Settings) -> dict[str, Any]:
    return system.identity | (flatten(settings, "test") if settings.test.debates else {})


def _generate_trained(
    root: Root, system: System, trained: Result, settings: Settings, world: World
) -> Result:
    def work(folder: AnyPath) -> Outcome:
        _clear(folder, world)
        examples, size = root.source(trained, "examples"), settings.run.decode_batch
        model = load_model(trained.data, world.device)
        model = replace(model, encoding=replace(model.encoding, speakers=system.speakers))
        unigram = read_vocabulary_table(root.source(trained, "vocabulary").data).unigram
        vocabulary = model.encoding.vocabulary
        hybrid = HybridRules.of(settings.hybrid, vocabulary) if settings.hybrid.enabled else None
        if hybrid and model.encoding.spells_out_plan:
            raise UserError(
                f"The hybrid beam counts whole words, which {system.name} does not write."
            )
        histories = {}
        if system.history == "swapped":
            histories = swapped_histories(read_rows(split_folder(examples, "test"), COLUMNS))

        def ours(doing: str) -> Iterator[Row]:
            columns, debates = model.encoding.columns, settings.test.debates
            rows = rows_to_answer(examples, columns, debates, f"{system.name}, {doing}")
            if system.history != "own":
                rows = (with_history(row, histories) for row in rows)
            return _own_share(rows, world)

        counts = likelihood_counts(ours("perplexity"), model, unigram, settings.search, size)
        measured = likelihood_scores(world.gather(counts))
        replies = network_replies(
            ours("replies"), model, settings.search, size, hybrid, system.oracle
        )
        written = write_rows(folder / "data", replies, OUTPUTS, world.rank)
        return Outcome(sum(world.gather(written)), Tally(), measured)

    chosen = _chosen(system, settings) | flatten(settings, "search")
    if settings.hybrid.enabled:
        chosen |= flatten(settings, "hybrid")
    return world.build(root, Recipe(f"outputs/{system.name}", VERSION, chosen, [trained]), work)
