"""One person under two names: noticing it, and merging or dropping a rater."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from rejoinder.errors import UserError, unknown
from rejoinder.evaluate.study.ratings import Answers, Ratings
from rejoinder.store.paths import AnyPath

MIN_LIKENESS = 0.75


def similar_names(name: str, others: Iterable[str]) -> list[str]:
    """Those that may be the same person: a slip, an accent, or a part left out or moved."""
    own = _words(name)

    def is_like(theirs: list[str]) -> bool:
        likeness = SequenceMatcher(None, "".join(own), "".join(theirs)).ratio()
        return likeness >= MIN_LIKENESS or set(own) <= set(theirs) or set(theirs) <= set(own)

    return sorted(other for other in others if other != name and is_like(_words(other)))


def merge_raters(ratings: Ratings, source: str, target: str, replace: bool) -> tuple[int, AnyPath]:
    """Give one rater's answers to another. Returns how many, and where the old file is kept."""
    if source == target:
        raise UserError(f"Both names are {source}. Name two raters.")
    with ratings.lock:
        moved, kept = _answers_of(ratings, source), _answers_of(ratings, target)
        differing = sum(kept.get(question, score) != score for question, score in moved.items())
        if differing and not replace:
            raise UserError(
                f"{source} and {target} differ in {differing:,} of their scores. With --replace, "
                f"those of {source} win."
            )
        if differing:
            ratings.back_up(target)
        ratings.save(target, moved)
        return len(moved), ratings.remove(source)


def drop_rater(ratings: Ratings, rater: str) -> tuple[int, AnyPath]:
    """Returns how many answers left the study, and where they are kept."""
    with ratings.lock:
        return len(_answers_of(ratings, rater)), ratings.remove(rater)


def _answers_of(ratings: Ratings, rater: str) -> Answers:
    if not (saved := ratings.by_rater()):
        raise UserError("This study has no ratings yet. Check --root and --study.")
    if rater not in saved:
        raise unknown("rater", rater, sorted(saved))
    return saved[rater]


def _words(name: str) -> list[str]:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters)) or [name]
