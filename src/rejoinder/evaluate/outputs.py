"""Stage `outputs/<system>`: a system's replies to the test split."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import System
from rejoinder.devices.team import Team
from rejoinder.errors import UserError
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
from rejoinder.progress import bar
from rejoinder.store.ids import text_id
from rejoinder.store.places import Place, remove_folder
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import OUTPUTS, Row
from rejoinder.store.splits import split_folder, split_size
from rejoinder.store.tables import read_rows, write_rows
from rejoinder.store.tally import Tally

VERSION = 1


def generate_all(
    root: Root, sources: Mapping[System, Result], settings: Settings, team: Team
) -> list[Result]:
    """A trained system's source is its model, and a baseline's the examples."""
    return [
        _generate_trained(root, system, source, settings, team)
        if system.trained
        else team.gather(_generate_baseline(root, system, source) if team.leads else source)[0]
        for system, source in sources.items()
    ]


def _generate_baseline(root: Root, system: System, examples: Result) -> Result:
    def work(folder: Place) -> Outcome:
        rows = _test_rows(examples, ["passages"], system.name)
        if system.kind == "generic":
            replies = fixed_replies(rows, system.reply)
        elif "passages" in examples.upstream:
            replies = retrieval_replies(rows, root.source(examples, "passages"))
        else:
            replies = own_passage_replies(rows)
        return Outcome(write_rows(folder / "data", replies, OUTPUTS), Tally(), {})

    return root.build(Recipe(f"outputs/{system.name}", VERSION, system.identity, [examples]), work)


def _generate_trained(
    root: Root, system: System, trained: Result, settings: Settings, team: Team
) -> Result:
    def work(folder: Place) -> Outcome:
        if team.leads:
            remove_folder(folder / "data")  # a killed attempt may have had more members
        examples, size = root.source(trained, "examples"), settings.run.decode_batch
        model = load_model(trained.data, team.device)
        model = replace(model, encoding=replace(model.encoding, speakers=system.speakers))
        unigram = read_vocabulary_table(root.source(trained, "vocabulary").data).unigram
        vocabulary = model.encoding.vocabulary
        hybrid = HybridRules.of(settings.hybrid, vocabulary) if settings.hybrid.enabled else None
        histories = {}
        if system.history == "swapped":
            histories = swapped_histories(read_rows(split_folder(examples, "test"), COLUMNS))

        def ours(doing: str) -> Iterator[Row]:
            """Whole threads, since their samples often have the same input."""
            columns = ["thread_id", "context_id", *model.encoding.columns]
            rows = _test_rows(examples, columns, f"{system.name}, {doing}")
            if system.history != "own":
                rows = (with_history(row, histories) for row in rows)
            return (r for r in rows if int(text_id(r["thread_id"]), 16) % team.size == team.rank)

        counts = likelihood_counts(ours("perplexity"), model, unigram, settings.search, size)
        measured = likelihood_scores(team.gather(counts))
        replies = network_replies(
            ours("replies"), model, settings.search, size, hybrid, system.oracle
        )
        written = write_rows(folder / "data", replies, OUTPUTS, team.rank)
        return Outcome(sum(team.gather(written)), Tally(), measured)

    chosen = system.identity | flatten(settings, "search")
    if settings.hybrid.enabled:
        chosen |= flatten(settings, "hybrid")
    return team.build(root, Recipe(f"outputs/{system.name}", VERSION, chosen, [trained]), work)


def _test_rows(examples: Result, columns: Iterable[str], label: str) -> Iterator[Row]:
    once = list(dict.fromkeys(["sample_id", "query_source", *columns]))
    rows = read_rows(split_folder(examples, "test"), once)
    with bar(label, split_size(examples, "test")) as progress:
        for done, row in enumerate(rows):
            if row["query_source"] != "post" and not examples.settings["retrieve.oracle"]:
                raise UserError(
                    f"Test example {row['sample_id']} was queried by its target, which gives the "
                    "answer away. Prepare the data again, or set retrieve.oracle=true."
                )
            progress.show(done, note="examples")
            yield row
