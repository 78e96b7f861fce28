"""Stage `outputs/<system>`: a system's replies to the test split."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import System
from rejoinder.devices.team import Team
from rejoinder.errors import UserError
from rejoinder.evaluate.held_out import rows_to_answer
from rejoinder.evaluate.likelihood import likelihood_counts, likelihood_scores
from rejoinder.evaluate.replies import (
    fixed_replies,
    network_replies,
    own_passage_replies,
    retrieval_replies,
)
from rejoinder.model.folder import load_model
from rejoinder.model.histories import COLUMNS, swapped_histories, with_history
from rejoinder.model.hybrid import HybridRules
from rejoinder.model.vocabulary import read_vocabulary_table
from rejoinder.pretrained.loading import folder_digests
from rejoinder.store.ids import text_id
from rejoinder.store.places import Place, remove_folder
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import OUTPUTS, Row
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows, write_rows
from rejoinder.store.tally import Tally

VERSION = 1
REBUTTAL_VERSION = 1  # apart, so that a change to it redoes no other system's replies


def generate_all(
    root: Root, sources: Mapping[System, Result], settings: Settings, team: Team
) -> list[Result]:
    """A trained system's source is its model, and any other's the examples."""
    return [
        (_generate_trained if system.trained else _generate_untrained)(
            root, system, source, settings, team
        )
        for system, source in sources.items()
    ]


def _generate_untrained(
    root: Root, system: System, examples: Result, settings: Settings, team: Team
) -> Result:
    def work(folder: Place) -> Outcome:
        _clear(folder, team)
        every = rows_to_answer(examples, ["passages"], settings.test.debates, system.name)
        rows = _own_share(every, team)
        if system.kind == "generic":
            replies = fixed_replies(rows, system.reply)
        elif system.kind == "rebuttal":
            from rejoinder.evaluate.rebuttals import rebuttal_replies

            replies = rebuttal_replies(rows, root, examples, settings, team.device)
        elif "passages" in examples.upstream:
            replies = retrieval_replies(rows, root.source(examples, "passages"))
        else:
            replies = own_passage_replies(rows)
        written = write_rows(folder / "data", replies, OUTPUTS, team.rank)
        return Outcome(sum(team.gather(written)), Tally(), {})

    version, chosen, files = VERSION, _chosen(system, settings), []
    if system.kind == "rebuttal":
        version, chosen = REBUTTAL_VERSION, chosen | flatten(settings, "rebuttal")
        files = [folder_digests(settings.rebuttal.reranker, settings.rebuttal.entailment)]
    recipe = Recipe(f"outputs/{system.name}", version, chosen, [examples], files)
    return team.build(root, recipe, work)


def _clear(folder: Place, team: Team) -> None:
    """A killed attempt may have had more members."""
    if team.leads:
        remove_folder(folder / "data")
    team.gather(None)


def _own_share(rows: Iterable[Row], team: Team) -> Iterator[Row]:
    """Whole threads, since their samples often have the same input."""
    return (row for row in rows if int(text_id(row["thread_id"]), 16) % team.size == team.rank)


def _chosen(system: System, settings: Settings) -> dict[str, Any]:
    return system.identity | (flatten(settings, "test") if settings.test.debates else {})


def _generate_trained(
    root: Root, system: System, trained: Result, settings: Settings, team: Team
) -> Result:
    def work(folder: Place) -> Outcome:
        _clear(folder, team)
        examples, size = root.source(trained, "examples"), settings.run.decode_batch
        model = load_model(trained.data, team.device)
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
            return _own_share(rows, team)

        counts = likelihood_counts(ours("perplexity"), model, unigram, settings.search, size)
        measured = likelihood_scores(team.gather(counts))
        replies = network_replies(
            ours("replies"), model, settings.search, size, hybrid, system.oracle
        )
        written = write_rows(folder / "data", replies, OUTPUTS, team.rank)
        return Outcome(sum(team.gather(written)), Tally(), measured)

    chosen = _chosen(system, settings) | flatten(settings, "search")
    if settings.hybrid.enabled:
        chosen |= flatten(settings, "hybrid")
    return team.build(root, Recipe(f"outputs/{system.name}", VERSION, chosen, [trained]), work)
