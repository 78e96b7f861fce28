"""Sheets for spreadsheets and crowd platforms: blind tasks out, and their answers in."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import ASPECTS, SCALE, SCORES, Study
from rejoinder.evaluate.study.raters import similar_names
from rejoinder.evaluate.study.ratings import Answers, Question, Ratings, rater_name
from rejoinder.evaluate.study.sheet_files import read_sheet
from rejoinder.progress import warn

Cells = dict[str, str]  # one row of a sheet, by whatever columns the sheet has

SHOWN_FAULTS = 5
INSTRUCTIONS = (
    f"Read each reply as if someone who disagrees with the post had written it next. {SCALE}",
    *(f"{aspect.capitalize()}: {statement}" for aspect, statement in ASPECTS.items()),
)

_RATER_COLUMNS = ("workerid", "worker_id", "_worker_id", "rater")  # a platform's own comes first
_PLATFORM_PREFIX = re.compile(r"^(input|answer)\.")  # Mechanical Turk's
_NO_SCORE = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
_WHOLE_NUMBER = re.compile(r"\+?0*(\d)([.,]0+)?")


def task_rows(study: Study, raters: Sequence[str]) -> Iterator[Sequence[str]]:
    """A header, then every candidate for each rater, in the order that the page would use."""
    yield ["thread", "candidate", "rater", "title", "post", "history", "reply", *ASPECTS]
    for rater in raters or [""]:
        for number, thread in enumerate(study.threads, start=1):
            history = "\n\n".join(f"{turn.speaker}: {turn.text}" for turn in thread.history)
            for candidate in thread.shuffled_for(rater):
                shown = [thread.title, thread.post, history, candidate.text]
                yield [str(number), candidate.id, rater, *shown, *[""] * len(ASPECTS)]


def rating_rows(study: Study, ratings: Mapping[str, Answers]) -> Iterator[Sequence[str]]:
    """A header, then the ratings with their systems named: for analysis, and not for raters."""
    yield ["sample_id", "system", "candidate", "rater", *ASPECTS]
    for rater, answers in sorted(ratings.items()):
        for thread in study.threads:
            for candidate in thread.candidates:
                scores = [str(answers.get((candidate.id, aspect), "")) for aspect in ASPECTS]
                for system in candidate.systems if any(scores) else ():
                    yield [thread.sample_id, system, candidate.id, rater, *scores]


def import_sheet(
    path: Path, study: Study, ratings: Ratings, rater: str = "", replace: bool = False
) -> Counter[str]:
    """Count a sheet's rows by what became of them. One bad row, and none is saved.

    `rater` stands for rows that name none. `replace` lets the sheet change saved answers.
    """
    sheet = list(_sheet_rows(path))
    if not sheet:
        raise UserError(f"{path} has no rows under its header.")
    with ratings.lock:  # or an answer given on the page meanwhile could be overwritten
        merge = _Merge(study.candidates, ratings.by_rater(), rater, replace)
        rows: Counter[str] = Counter()
        faults = {}
        # Rejected rows come last, as another row may give the same scores again.
        for number, row in sorted(sheet, key=lambda numbered: _is_rejected(numbered[1])):
            try:
                if isinstance(row, ValueError):
                    raise row
                rows[merge.reject(row) if _is_rejected(row) else merge.take(row)] += 1
            except ValueError as error:
                faults[number] = f"\n  row {number}: {error}"
        if faults:
            shown = "".join(faults[n] for n in sorted(faults)[:SHOWN_FAULTS])
            more = f"\n  and {len(faults) - SHOWN_FAULTS:,} more" * (len(faults) > SHOWN_FAULTS)
            raise UserError(f"Nothing was imported. Mend {path}:{shown}{more}")
        for name in merge.read.keys() | merge.withdrawn.keys():
            ratings.save(name, merge.read.get(name, {}), merge.withdrawn.get(name, ()))
    for name in sorted(merge.read.keys() - merge.saved.keys()):
        if similar := similar_names(name, merge.saved):
            warn(f"{name} is a new rater. If that is {similar[0]}, use `rejoinder rate merge`.")
    return rows


@dataclass
class _Merge:
    """What a sheet's rows change in the saved ratings. Each method gives its row's fate."""

    candidates: Collection[str]
    saved: Mapping[str, Answers]
    rater: str
    replace: bool
    read: dict[str, Answers] = field(default_factory=dict)
    withdrawn: dict[str, set[Question]] = field(default_factory=dict)

    def take(self, row: Cells) -> str:
        if not (answers := _answers(row, self.candidates)):
            return "unrated"
        name = _rater(row, self.rater)
        above, saved = self.read.setdefault(name, {}), self.saved.get(name, {})
        if _differ(answers, above):
            raise ValueError("an earlier row has other scores for the same rater and candidate")
        if (changes := _differ(answers, saved)) and not self.replace:
            raise ValueError(f"{name} has other scores saved; --replace overwrites them")
        is_new = any(q not in above and q not in saved for q in answers)
        above |= answers
        return "replaced" if changes else "new" if is_new else "repeated"

    def reject(self, row: Cells) -> str:
        """Work may be rejected after a first import has saved it."""
        try:
            name, answers = _rater(row, self.rater), _answers(row, self.candidates)
        except ValueError:
            return "rejected"
        saved, above = self.saved.get(name, {}), self.read.get(name, {})
        stale = {q for q, score in answers.items() if saved.get(q) == score and q not in above}
        if not stale:
            return "rejected"
        if not self.replace:
            raise ValueError("it is rejected, but its scores are saved; --replace withdraws them")
        self.withdrawn.setdefault(name, set()).update(stale)
        return "withdrawn"


def _sheet_rows(path: Path) -> Iterator[tuple[int, Cells | ValueError]]:
    """A platform repeats the task's empty columns beside its answers, so a filled cell wins."""
    for number, row in read_sheet(path):
        if isinstance(row, ValueError):
            yield number, row
            continue
        cells: Cells = {}
        for name, cell in row.items():
            column = _PLATFORM_PREFIX.sub("", name)
            cells[column] = cell.strip() or cells.get(column, "")
        if missing := [name for name in ("candidate", *ASPECTS) if name not in cells]:
            raise UserError(
                f"{path} has no column `{missing[0]}`. One of its first rows must name the "
                f"columns candidate, {', '.join(ASPECTS)}."
            )
        yield number, cells


def _answers(row: Cells, candidates: Collection[str]) -> Answers:
    candidate, answers = row["candidate"].lower(), {}
    for aspect in ASPECTS:
        if row[aspect].lower() not in _NO_SCORE:
            number = _WHOLE_NUMBER.fullmatch(row[aspect])
            if not number or int(number[1]) not in SCORES:
                raise ValueError(f"{aspect} is {row[aspect][:40]!r}, not a whole number 1 to 5")
            answers[candidate, aspect] = int(number[1])
    if answers and candidate not in candidates:
        raise ValueError(f"this study has no candidate {candidate[:40]!r}; check --study")
    return answers


def _rater(row: Cells, given: str) -> str:
    """A sheet passed on to a second person still names the first, so neither name can win."""
    typed = next(filter(None, map(row.get, _RATER_COLUMNS)), given)
    if not typed:
        raise ValueError("it names no rater; fill the `rater` column, or give --rater")
    name = rater_name(typed)
    if given and name != rater_name(given):
        raise ValueError(f"its rater is {name}, but --rater is {given}; change one of them")
    return name


def _is_rejected(row: Cells | ValueError) -> bool:
    return isinstance(row, dict) and row.get("assignmentstatus", "").lower() == "rejected"


def _differ(answers: Answers, earlier: Answers) -> bool:
    return any(earlier.get(question, score) != score for question, score in answers.items())
