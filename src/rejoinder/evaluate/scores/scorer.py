"""What a score's module declares: its `SCORER`, which names its scores and measures them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel, Sample
from rejoinder.store.root import Result

# By score's name: a number for each sample, with NaN where it has none. The score is their mean.
# BLEU gives a row of counts for each sample instead. A single number gets no interval or test.
Values = Mapping[str, ArrayLike]
Judge = Callable[[Sequence[Answer]], Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class Score:
    name: str  # its key in report.json and in MLflow
    label: str  # the heading of its column
    group: Group
    digits: int = 2
    headline: bool = True  # `evaluate` prints these scores, and MLflow gets their p-values too.
    headline_label: str = ""  # for a label that is unclear without its group's title
    ranked: bool = True  # Higher is better, so a table marks the highest.
    column: str = ""  # in the table of scores, if that is not its name
    is_subset: bool = False  # It is another score on fewer samples, so it is not stored by sample.


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """Scores that are measured together. Each subclass is for one kind of need."""

    scores: tuple[Score, ...]
    # Raise it when the values change, so that stored scores are measured again. Version 0 is left
    # out of fingerprints, because the first release stored those scores without one.
    version: int = 1

    @property
    def name(self) -> str:
        return self.scores[0].name


@dataclass(frozen=True, kw_only=True)
class TextScorer(Scorer):
    """Needs only the samples."""

    measure: Callable[[Sequence[Sample]], Values]


@dataclass(frozen=True, kw_only=True)
class ModelScorer(Scorer):
    """Needs a model that was trained in the root, and is skipped until there is one."""

    stages: tuple[str, ...]  # The first that is up to date is used.
    measure: Callable[[Sequence[Sample], Result], Values]


@dataclass(frozen=True, kw_only=True)
class JudgeScorer(Scorer):
    """Needs a pretrained model. It is slow, so it runs with `judges.enabled`, once a debate."""

    setting: str  # which names the model, in the section `judges`
    load: Callable[[JudgeModel], Judge]  # It is called once for all the systems.
