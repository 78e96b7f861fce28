"""The system `people`."""

from collections import defaultdict
from typing import Any

from rejoinder.config.settings import Settings
from rejoinder.config.switches import BORROWS_TARGETS
from rejoinder.records import Reply
from rejoinder.store.ids import fingerprint
from rejoinder.store.rows import ExampleRow
from rejoinder.store.splits import read_examples, split_folder
from rejoinder.systems.system import DeclinedError, Request, Resources, System
from rejoinder.text.tokens import detokenize


class People(System):
    """Another comment's reply in the same debate, which shows what a person scores."""

    served = False
    rated = False  # a study already has a person's reply
    by_sample = True

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        test = split_folder(resources.root.require("examples", "prepare"), "test")
        rows = read_examples(test, ["sample_id", "thread_id", "context_id", "sentences"])
        self._samples = {row["sample_id"]: row for row in rows}
        self._threads: dict[str, list[ExampleRow]] = defaultdict(list)
        for row in self._samples.values():
            self._threads[row["thread_id"]].append(row)

    def reply(self, request: Request) -> Reply:
        """Drawn from the replies to the same turn, or if it has no other, from the thread's."""
        own = self._samples[request.sample_id]
        others = [row for row in self._threads[own["thread_id"]] if _comment(row) != _comment(own)]
        near = [row for row in others if row["context_id"] == own["context_id"]] or others
        if not near:
            raise DeclinedError("The thread has no other reply.", "alone")
        near.sort(key=lambda row: row["sample_id"])
        drawn = near[int(fingerprint(request.sample_id), 16) % len(near)]
        sentences = (detokenize(sentence["tokens"].split()) for sentence in drawn["sentences"])
        return Reply(self.name, " ".join(sentences))

    @classmethod
    def fingerprint_settings(cls, settings: Settings) -> dict[str, Any]:
        return {BORROWS_TARGETS: True}


def _comment(row: ExampleRow) -> list[str]:
    """An id is thread/comment/paragraph, and the paragraphs of a comment have one writer."""
    return row["sample_id"].split("/")[:2]
