"""A study: the threads and candidates that raters see, fixed once and kept as text.

It lives outside every stage's folder, so that no retraining or clean-up touches it.
"""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from filelock import FileLock

from rejoinder.errors import UserError
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath, local_folder
from rejoinder.store.root import Root

T = TypeVar("T")

HUMAN = "human"
SCORES = range(1, 6)
SCALE = "Score each statement from 1 (strongly disagree) to 5 (strongly agree)."
ASPECTS = {
    "appropriateness": "It opposes the post's author, and stays on the topic.",
    "informativeness": "It makes many distinct points.",
    "coherence": "It follows on from the discussion so far.",
}

_DESIGN = "study.json"


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str


@dataclass(frozen=True)
class Candidate:
    id: str  # a hash of what the rater sees, so it tells nothing more
    text: str
    systems: list[str]  # several, if they wrote the same


@dataclass(frozen=True)
class Thread:
    sample_id: str
    title: str
    post: str
    history: list[Turn]
    candidates: list[Candidate]

    def shuffled_for(self, rater: str) -> list[Candidate]:
        """The same order whenever this rater comes back."""
        return sorted(self.candidates, key=lambda candidate: fingerprint(rater, candidate.id))


@dataclass(frozen=True)
class Study:
    data_fingerprint: str
    oracle: bool
    seed: int
    wanted_threads: int  # the test split may have had fewer
    outputs: dict[str, str]  # the fingerprint of each system's replies
    threads: list[Thread]

    @property
    def candidates(self) -> dict[str, Candidate]:
        return {c.id: c for thread in self.threads for c in thread.candidates}


def study_folder(root: Root, name: str) -> AnyPath:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UserError(f"--study takes up to 64 letters, digits, dots and dashes, not '{name}'.")
    return root.path / "studies" / name.lower()


def lock(folder: AnyPath) -> FileLock:
    """Held for each write, since the page and an import may run at once."""
    return FileLock(local_folder(folder) / ".lock")


def has_study(folder: AnyPath) -> bool:
    return (folder / _DESIGN).exists()


def save_study(folder: AnyPath, study: Study) -> None:
    """The first study saved in a folder stays, as ratings may already refer to it."""
    with lock(folder):
        if not has_study(folder):
            write_document(folder / _DESIGN, asdict(study))


def load_study(folder: AnyPath) -> Study:
    if not has_study(folder):
        raise UserError(
            f"{folder} holds no study. Check --root and --study, or start one with "
            "`rejoinder rate` or `rejoinder rate export`."
        )
    return read_irreplaceable(folder / _DESIGN, _study)


def _study(saved: dict[str, Any]) -> Study:
    threads = [
        Thread(
            thread["sample_id"],
            thread["title"],
            thread["post"],
            [Turn(**turn) for turn in thread["history"]],
            [Candidate(**candidate) for candidate in thread["candidates"]],
        )
        for thread in saved.pop("threads")
    ]
    return Study(**saved, threads=threads)


def read_irreplaceable(path: AnyPath, parse: Callable[[dict[str, Any]], T]) -> T:
    """As `read_document`, whose advice to delete a damaged file would lose people's work."""
    try:
        return parse(read_document(path))
    except UserError as error:
        if not error.__cause__:
            raise
        damage = str(error.__cause__)
    except KeyError as error:
        damage = f"it has no {error}"
    except (AttributeError, TypeError, ValueError) as error:
        damage = str(error)
    raise UserError(f"{path} is damaged ({damage}). Mend it, or restore a copy.")
