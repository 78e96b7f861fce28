"""The test samples that a system answers, and those that a report shows."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rejoinder.errors import UserError
from rejoinder.progress import bar
from rejoinder.store.root import Result
from rejoinder.store.rows import ExampleRow
from rejoinder.store.splits import read_examples, split_folder, split_size

SHOWN_EXAMPLES = 8

_CANDIDATES = 200
_IDS = ["sample_id", "thread_id", "context_id"]


def rows_to_answer(
    examples: Result, columns: Iterable[str], debates: int, label: str
) -> Iterator[ExampleRow]:
    """All, or every sample of so many debates: the same ones for each system."""
    chosen = _chosen_debates(examples, debates) if debates else None
    once = list(dict.fromkeys([*_IDS, "query_source", *columns]))
    with bar(label, split_size(examples, "test")) as progress:
        for done, row in enumerate(read_examples(split_folder(examples, "test"), once)):
            if row["query_source"] != "post" and not examples.settings["retrieve.oracle"]:
                raise UserError(
                    f"Test example {row['sample_id']} was queried by its target, which gives the "
                    "answer away. Prepare the data again, or set retrieve.oracle=true."
                )
            progress.show(done, note="examples")
            if chosen is None or row["context_id"] in chosen:
                yield row


def shown_rows(examples: Result) -> list[ExampleRow]:
    """The first test rows, one for each thread, preferring those with a history.

    Evidence plays no part, so roots that differ only in theirs answer the same debates.
    """
    first = islice(read_examples(split_folder(examples, "test"), [*_IDS, "depth"]), _CANDIDATES)
    preferred = sorted(first, key=lambda row: not row["depth"])
    return _one_a_thread(preferred)[:SHOWN_EXAMPLES]


def _chosen_debates(examples: Result, count: int) -> set[str]:
    """The table is in the order of a hash, so its first rows are a random sample."""
    rows = chain(shown_rows(examples), read_examples(split_folder(examples, "test"), _IDS))
    return {row["context_id"] for row in _one_a_thread(rows)[:count]}


def _one_a_thread(rows: Iterable[ExampleRow]) -> list[ExampleRow]:
    by_thread: dict[str, ExampleRow] = {}
    for row in rows:
        by_thread.setdefault(row["thread_id"], row)
    return list(by_thread.values())
