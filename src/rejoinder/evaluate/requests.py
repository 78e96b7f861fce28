"""The test split, as requests to one system."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from rejoinder.corpus.examples import debate_of
from rejoinder.evaluate.corpus import sample_texts
from rejoinder.evaluate.held_out import rows_to_answer
from rejoinder.evaluate.replies import example_passages
from rejoinder.models.histories import COLUMNS, HistoryRow, swapped_histories, with_history
from rejoinder.records import Debate
from rejoinder.store.ids import text_id
from rejoinder.store.root import Result, Root
from rejoinder.store.rows import ExampleRow, TurnTokens
from rejoinder.store.splits import read_examples, split_folder
from rejoinder.systems.system import Request, System


class HeldOut:
    """One rank's share of the test samples. It is whole threads, whose samples share debates."""

    def __init__(self, root: Root, examples: Result, system: System, rank: int, ranks: int) -> None:
        self._root, self._examples, self._system = root, examples, system
        # A GPU machine may be given the examples alone. Their tokens then stand for the texts, as
        # they do for released examples, which were made from no earlier stage.
        corpus = [stage for stage in ("samples", "phrases") if stage in examples.upstream]
        if system.example_columns and not all(root.find(s, examples.upstream[s]) for s in corpus):
            self._examples = replace(examples, upstream={})
        self._config, self._rank, self._ranks = system.resources.config, rank, ranks
        by_target = examples.settings["retrieve.oracle"]
        can_search = "index" in examples.upstream and not by_target
        self._gives_evidence = bool(system.example_columns) or not can_search
        self._histories: dict[str, list[TurnTokens]] = {}
        if self._config.history == "swapped":
            self._histories = swapped_histories(
                read_examples(split_folder(examples, "test"), COLUMNS)
            )

        # An oracle's input depends on the target. Any other is the same throughout a debate.
        by_sample = by_target or self._config.oracle or system.by_sample
        groups: dict[str, list[str]] = {}
        self._evidence: dict[str, list[str]] = {}  # passages' ids, by each group's first sample
        for row in self._rows(["passages"] * self._gives_evidence, "debates"):
            key = row["sample_id"] if by_sample else row["context_id"]
            if key not in groups:
                self._evidence[row["sample_id"]] = [
                    p["passage_id"] for p in row.get("passages", ())
                ]
            groups.setdefault(key, []).append(row["sample_id"])
        self.groups = list(groups.values())  # for each request, the samples that it stands for

    def requests(self) -> Iterator[Request]:
        debates = self._debates()
        wanted = set(chain.from_iterable(self._evidence.values()))
        passages = example_passages(self._root, self._examples, wanted)
        for row in self.examples("replies"):
            if (sources := self._evidence.get(row["sample_id"])) is not None:
                evidence = tuple(passages[source] for source in sources)
                yield Request(
                    debates[row["sample_id"]],
                    evidence=evidence if self._gives_evidence else None,
                    example=row if self._system.example_columns else None,
                    sample_id=row["sample_id"],
                )

    def examples(self, doing: str) -> Iterator[ExampleRow]:
        """Every sample's row, in the columns that the system reads, with any ablation applied."""
        rows = self._rows(list(self._system.example_columns), doing)
        if self._config.history == "own":
            return rows
        return (with_history(row, self._histories) for row in rows)

    def _rows(self, columns: list[str], doing: str) -> Iterator[ExampleRow]:
        debates, label = self._system.settings.test.debates, f"{self._system.name}, {doing}"
        for row in rows_to_answer(self._examples, columns, debates, label):
            if int(text_id(row["thread_id"]), 16) % self._ranks == self._rank:
                yield row

    def _debates(self) -> dict[str, Debate]:
        """By sample. An ablation changes a debate's history just as it does an example's."""
        if self._config.history == "own":
            texts = sample_texts(self._root, self._examples, self._evidence)
            return {sample["sample_id"]: debate_of(sample) for sample in texts}
        test, ids = split_folder(self._examples, "test"), ["sample_id", "thread_id", "context_id"]
        rows = {row["sample_id"]: row for row in read_examples(test, ids)}
        debates = {
            s["sample_id"]: debate_of(s) for s in sample_texts(self._root, self._examples, rows)
        }
        told = [
            HistoryRow(
                thread_id=row["thread_id"],
                context_id=row["context_id"],
                history=[*debates[name].history],
            )
            for name, row in rows.items()
        ]
        donated = swapped_histories(told) if self._config.history == "swapped" else {}
        return {
            name: replace(debates[name], history=tuple(donated.get(rows[name]["context_id"], ())))
            for name in self._evidence
        }
