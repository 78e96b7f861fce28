"""A study's ratings: one file for each rater, on the disk before an answer counts as saved."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import SCORES, lock, read_irreplaceable
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, copy_file, files_under, is_hidden, replacing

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


class Ratings:
    def __init__(self, folder: AnyPath) -> None:
        """`folder` is the study's. A thread that holds `lock` can still save."""
        self._folder = folder / "ratings"
        self.study, self.lock = folder.name, lock(folder)

    def of(self, rater: str) -> Answers:
        path = self._path(rater)
        return read_irreplaceable(path, _parse)[1] if path.exists() else {}

    def by_rater(self) -> dict[str, Answers]:
        found = {}
        for name, path in files_under(self._folder).items():
            if name.endswith(".json") and not is_hidden(name):
                rater, answers = read_irreplaceable(path, _parse)
                if name != (own := self._path(rater).name):
                    raise UserError(
                        f"{path} holds ratings by {rater}, whose one file is {own}. Move it out. "
                        "To merge studies, use `rate report --csv` and `rate import`."
                    )
                if answers:
                    found[rater] = answers
        return found

    def save(
        self, rater: str, answers: Mapping[Question, int], withdrawn: Collection[Question] = ()
    ) -> None:
        """Lay these over the rater's earlier answers, less those withdrawn."""
        with self.lock, replacing(self._path(rater)) as draft:
            earlier = {q: score for q, score in self.of(rater).items() if q not in withdrawn}
            scores: dict[str, dict[str, int]] = {}
            for (candidate, aspect), score in {**earlier, **answers}.items():
                scores.setdefault(candidate, {})[aspect] = score
            document = {"format_version": FORMAT_VERSION, "rater": rater, "scores": scores}
            with draft.open("w", encoding="utf-8") as file:
                json.dump(document, file, indent=2)
                file.flush()
                os.fsync(file.fileno())

    def back_up(self, rater: str) -> AnyPath:
        """A new copy of the rater's file. Moved back into `ratings`, it counts again."""
        path = self._path(rater)
        copies = (self._folder.parent / "removed" / str(n) / path.name for n in count(1))
        with self.lock:
            copy_file(path, copy := next(copy for copy in copies if not copy.exists()))
        return copy

    def remove(self, rater: str) -> AnyPath:
        """Returns where the rater's file is kept, since nothing could make it again."""
        with self.lock:
            copy = self.back_up(rater)
            self._path(rater).unlink()
        return copy

    def _path(self, rater: str) -> AnyPath:
        return self._folder / f"{text_id(rater)}.json"


def _parse(saved: dict[str, Any]) -> tuple[str, Answers]:
    answers = {
        (candidate, aspect): score
        for candidate, scores in saved["scores"].items()
        for aspect, score in scores.items()
    }
    if wrong := [score for score in answers.values() if score not in SCORES]:
        raise ValueError(f"{wrong[0]!r} is not a score")
    return rater_name(saved["rater"]), answers
