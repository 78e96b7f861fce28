"""All that a comparison needs of one run. MLflow keeps it, so a run can outlive its root."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from rejoinder.evaluate.documents import Corpus, HistoryGroup, Intervals
from rejoinder.records import SentenceKind


class ShownSentence(TypedDict):
    text: str
    style: str
    phrases: list[str]
    kind: NotRequired[SentenceKind | None]  # Older outputs lack it, and hold no quotes.
    lead: NotRequired[str | None]


class ShownReply(TypedDict):
    """The columns of a system's outputs that a report shows."""

    text: str
    sentences: list[ShownSentence]
    keyphrases: NotRequired[list[str] | None]  # Older outputs lack the column.


@dataclass(frozen=True)
class Scorecard:
    """A run scored before there were scorecards has only what MLflow knows of it."""

    system: str
    description: str
    data: str  # the fingerprint of its examples
    settings: dict[str, Any]
    scores: dict[str, float]
    run_id: str = ""
    notice: str = ""  # about its data
    intervals: Intervals = field(default_factory=dict)
    by_history: list[HistoryGroup] = field(default_factory=list)
    threads: dict[str, list[list[float]]] = field(default_factory=dict)  # each score's statistics
    test_set: str = ""  # the fingerprint of its test samples, whatever their evidence
    corpus: Corpus = field(default_factory=Corpus)
    replies: dict[str, ShownReply] = field(default_factory=dict)  # to the corpus's examples
    unanswered: int = 0  # samples, whose replies were scored as empty
    scored: str = ""  # when, in ISO 8601
    changed: list[str] = field(default_factory=list)  # the settings that were not the root's own
    # These are known when it is read.
    root: str = ""
    sweep: str = ""  # the id of the MLflow run under which it is nested
    outdated_by: list[str] = field(default_factory=list)  # the stages redone since
    # These belong to a mean over seeds.
    seeds: list["Scorecard"] = field(default_factory=list)
    spread: dict[str, float] = field(default_factory=dict)  # each score's standard deviation

    @property
    def name(self) -> str:
        return run_name(self.system, self.settings)


def is_oracle(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("retrieve.oracle") or settings.get("system.oracle"))


def run_name(system: str, settings: Mapping[str, Any]) -> str:
    return f"{system} (oracle)" if is_oracle(settings) else system
