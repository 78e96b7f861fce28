"""The examples table, one split at a time."""

from rejoinder.errors import UserError
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Result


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
