"""Every score. Scoring, the reports, the terminal and MLflow all read this one list."""

from collections.abc import Iterable
from importlib import import_module
from typing import TypeVar

from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.scorer import Score, Scorer

S = TypeVar("S", bound=Scorer)

# The modules of this package that declare a SCORER, in the order in which scores are shown.
MODULES = (
    "bleu",
    "rouge",
    "meteor",
    "equal_length",
    "topic_relevance",
    "similarity",
    "opposition",
    "support",
    "diversity",
    "teacher_forced",
    "style",
    "plan_use",
)
MAIN_SCORE = "bleu2"  # Every scored run has it.


def scorers(kind: type[S]) -> list[S]:
    declared = (import_module(f"{__package__}.{module}").SCORER for module in MODULES)
    return [scorer for scorer in declared if isinstance(scorer, kind)]


def all_scores() -> dict[str, Score]:
    found: dict[str, Score] = {}
    for score in (score for scorer in scorers(Scorer) for score in scorer.scores):
        if score.name in found:
            raise ValueError(f"Two scores are named {score.name}.")
        if score.name.endswith("_p") or score.name.startswith(("train_", "validation_")):
            raise ValueError(f"The name {score.name} would be read as a p-value or a curve.")
        found[score.name] = score
    return found


def by_group() -> dict[Group, list[Score]]:
    groups: dict[Group, list[Score]] = {}
    for score in all_scores().values():
        groups.setdefault(score.group, []).append(score)
    return groups


def versions(used: Iterable[Scorer]) -> dict[str, int]:
    """For a stage's fingerprint, so that a new or changed score makes stored ones stale."""
    return {f"scores.{scorer.name}": scorer.version for scorer in used if scorer.version}
