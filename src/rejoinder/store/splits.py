"""The examples table, one split at a time."""

from collections.abc import Iterator, Sequence
from typing import cast

from rejoinder.errors import UserError
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Result
from rejoinder.store.rows import ExampleRow
from rejoinder.store.tables import read_rows


def split_size(examples: Result, split: str) -> int:
    if size := examples.counted.get(f"{split}_examples", 0):
        return size
    raise UserError(
        f"The {split} split is empty, as too few threads passed the filters. Give more debates, "
        "or change samples.validation_share and samples.test_share."
    )


def split_folder(examples: Result, split: str) -> AnyPath:
    split_size(examples, split)
    return examples.data / split


def read_examples(folder: AnyPath, columns: Sequence[str]) -> Iterator[ExampleRow]:
    """A split's rows, which hold only these columns."""
    return cast(Iterator[ExampleRow], read_rows(folder, columns))
