"""All that a comparison needs of one run. MLflow keeps it, so a run can outlive its root."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rejoinder.store.schemas import Row


@dataclass(frozen=True)
class Scorecard:
    """A run scored before there were scorecards has only the fields without defaults."""

    system: str
    description: str
    data: str  # the fingerprint of its examples
    settings: dict[str, Any]
    scores: dict[str, float]
    run_id: str = ""
    notice: str = ""  # about its data
    intervals: dict[str, list[float]] = field(default_factory=dict)
    by_history: list[Row] = field(default_factory=list)
    threads: dict[str, list[list[float]]] = field(default_factory=dict)  # each score's statistics
    test_set: str = ""  # the fingerprint of its test samples, whatever their evidence
    corpus: Row = field(default_factory=dict)
    replies: dict[str, Row] = field(default_factory=dict)  # to the corpus's examples

    @property
    def name(self) -> str:
        return run_name(self.system, self.settings)


def is_oracle(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("retrieve.oracle") or settings.get("system.oracle"))


def run_name(system: str, settings: Mapping[str, Any]) -> str:
    return f"{system} (oracle)" if is_oracle(settings) else system
