"""metrics.jsonl: a model's curves, kept beside it so that MLflow can be given them later."""

import json
from collections.abc import Sequence

from rejoinder.progress import warn
from rejoinder.store.documents import FORMAT_VERSION, without_version
from rejoinder.store.paths import AnyPath, replacing

Record = dict[str, float]  # one step's metrics, with `step` and `time`

NAME = "metrics.jsonl"


def write_metrics(folder: AnyPath, records: Sequence[Record]) -> None:
    lines = (json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n" for record in records)
    with replacing(folder / NAME) as draft:
        draft.write_text("".join(lines), encoding="utf-8")


def read_metrics(folder: AnyPath) -> list[Record]:
    path = folder / NAME
    try:
        return [without_version(json.loads(line), path) for line in path.read_bytes().splitlines()]
    except (FileNotFoundError, ValueError):
        warn(f"{path} is damaged or missing, so MLflow gets no curves from it.")
        return []
