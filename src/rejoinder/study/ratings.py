"""A study's ratings: one file for each rater, on the disk before an answer counts as saved."""

import json
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import text_id
from rejoinder.store.places import Place, files_under, is_hidden, replacing
from rejoinder.study.design import lock, read_irreplaceable

Question = tuple[str, str]  # a candidate's id, and an aspect
Answers = dict[Question, int]

MAX_NAME_CHARACTERS = 64


def rater_name(typed: str) -> str:
    """One spelling for each person, whatever the letter case, spacing and final full stop."""
    name = " ".join(unicodedata.normalize("NFKC", typed).casefold().split()).rstrip(". ")
    if not (re.match(r"\w", name) and name.isprintable() and len(name) <= MAX_NAME_CHARACTERS):
        raise ValueError(
            "a rater's name must start with a letter or a digit, and have at most "
            f"{MAX_NAME_CHARACTERS} characters"
        )
    return name


@dataclass(frozen=True)
class Ratings:
    folder: Place  # the study's

    def of(self, rater: str) -> Answers:
        path = self._path(rater)
        return _read(path)[1] if path.exists() else {}

    def by_rater(self) -> dict[str, Answers]:
        files = files_under(self.folder / "ratings")
        found = [p for name, p in files.items() if name.endswith(".json") and not is_hidden(name)]
        return dict(map(_read, found))

    def save(self, rater: str, answers: Mapping[Question, int]) -> None:
        """Lay these over the rater's earlier answers."""
        if not answers:
            return
        with lock(self.folder), replacing(self._path(rater)) as draft:
            scores: dict[str, dict[str, int]] = {}
            for (candidate, aspect), score in {**self.of(rater), **answers}.items():
                scores.setdefault(candidate, {})[aspect] = score
            document = {"format_version": FORMAT_VERSION, "rater": rater, "scores": scores}
            with draft.open("w", encoding="utf-8") as file:
                json.dump(document, file, indent=2)
                file.flush()
                os.fsync(file.fileno())

    def _path(self, rater: str) -> Place:
        return self.folder / "ratings" / f"{text_id(rater)}.json"


def _read(path: Place) -> tuple[str, Answers]:
    saved = read_irreplaceable(path)
    return saved["rater"], {
        (candidate, aspect): score
        for candidate, scores in saved["scores"].items()
        for aspect, score in scores.items()
    }
