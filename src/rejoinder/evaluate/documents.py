"""The contents of analysis.json and corpus.json, which scorecards and reports pass on."""

from typing import NotRequired, TypedDict

from rejoinder.store.rows import SampleText

Intervals = dict[str, list[float]]  # by score, the low end and the high end


class HistoryGroup(TypedDict):
    """The scores of the samples that have one length of history."""

    turns: str
    samples: NotRequired[int]
    scores: dict[str, float]
    spread: NotRequired[dict[str, float]]  # of a mean over seeds
    intervals: Intervals


class Analysis(TypedDict):
    intervals: Intervals
    by_history: list[HistoryGroup]
    threads: dict[str, list[list[float]]]  # each score's statistics, summed for each thread
    test_set: str  # the fingerprint of the test samples, whatever their evidence


class SplitSize(TypedDict):
    samples: int
    contexts: int
    threads: int


class Averages(TypedDict):
    tokens: float | None
    sentences: float | None
    bank: float | None
    selected: float | None


class StageCounts(TypedDict):
    rows: int
    dropped: dict[str, int]
    warnings: list[str]


class CorpusFigures(TypedDict, total=False):
    """A run that has no scorecard has none of these."""

    splits: dict[str, SplitSize]
    averages: dict[str, Averages]  # of posts, and of targets
    history_lengths: list[int]  # the number of samples with each number of turns
    human: dict[str, float]  # the length and diversity of people's replies
    stages: dict[str, StageCounts]


class Corpus(CorpusFigures, total=False):
    examples: list[SampleText]  # the samples that a report shows
