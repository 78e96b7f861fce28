"""Files of claims and texts, with or without people's labels of which side each text takes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rejoinder.models.stance import LABELS, Label, Pair
from rejoinder.sources.lines import read_records, text_field
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally


class Labelled(NamedTuple):
    pair: Pair
    stance: Label
    quality: float | None = None  # of the text as an argument, from 0 to 1
    split: str = "train"


def read_pairs(path: AnyPath) -> Iterator[tuple[Any, Pair]]:
    """Each row's `id`, or None where it has none, with its `claim` and `text`."""
    return read_records(path, lambda row: (row.get("id"), _pair(row)), Tally(), 0)


def read_labelled(path: AnyPath) -> list[Labelled]:
    """Rows with `claim`, `text` and `stance`, and perhaps `quality` and `split`."""
    return list(read_records(path, _labelled, Tally(), max_malformed_share=0))


def _pair(row: dict[str, Any]) -> Pair:
    return Pair(text_field(row, "claim"), text_field(row, "text"))


def _labelled(row: dict[str, Any]) -> Labelled:
    stance = text_field(row, "stance").strip().lower()
    if stance not in LABELS:
        raise ValueError(f"`stance` is none of {', '.join(LABELS)}")
    quality = text_field(row, "quality", "").strip()
    if quality and not 0 <= float(quality) <= 1:
        raise ValueError("`quality` is not from 0 to 1")
    split = text_field(row, "split", "").strip().lower() or "train"
    return Labelled(_pair(row), stance, float(quality) if quality else None, split)
