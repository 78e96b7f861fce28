"""CSV for spreadsheets and crowd platforms: blind tasks out, and their answers in."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import ASPECTS, SCORES, Study
from rejoinder.evaluate.study.ratings import Answers, Question, Ratings, rater_name
from rejoinder.sources.lines import table_rows
from rejoinder.sources.tabular import NumberedRows, TableError
from rejoinder.text.cells import as_text

Cells = dict[str, str]  # one row of a sheet, by whatever columns the sheet has

SHOWN_FAULTS = 5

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


def write_sheet(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    try:
        with path.open("x", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(map(as_text, row) for row in rows)
    except FileExistsError as error:
        raise UserError(f"{path} exists, and may hold answers. Name a new file.") from error
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot write to {path}: {error.strerror}.") from error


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
        for line, row in sorted(sheet, key=lambda numbered: _is_rejected(numbered[1])):
            try:
                if isinstance(row, ValueError):
                    raise row
                rows[merge.reject(row) if _is_rejected(row) else merge.take(row)] += 1
            except ValueError as error:
                faults[line] = f"\n  line {line}: {error}"
        if faults:
            shown = "".join(faults[line] for line in sorted(faults)[:SHOWN_FAULTS])
            more = f"\n  and {len(faults) - SHOWN_FAULTS:,} more" * (len(faults) > SHOWN_FAULTS)
            raise UserError(f"Nothing was imported. Mend {path}:{shown}{more}")
        for name in merge.read.keys() | merge.withdrawn.keys():
            ratings.save(name, merge.read.get(name, {}), merge.withdrawn.get(name, ()))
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
            raise ValueError("an earlier line has other scores for the same rater and candidate")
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
    for line, row in _csv_rows(path):
        if isinstance(row, ValueError):
            yield line, row
            continue
        cells: Cells = {}
        for name, cell in row.items():
            column = _PLATFORM_PREFIX.sub("", name)
            cells[column] = cell.strip() or cells.get(column, "")
        if missing := [name for name in ("candidate", *ASPECTS) if name not in cells]:
            raise UserError(
                f"{path} has no column `{missing[0]}`. It must be CSV, with a first line that "
                f"names the columns candidate, {', '.join(ASPECTS)}."
            )
        yield line, cells


def _csv_rows(path: Path) -> NumberedRows:
    """Excel's plain CSV, its Unicode text and its workbooks are none of them UTF-8."""
    advice = "In a spreadsheet, save it as `CSV UTF-8`."
    try:
        rows = list(table_rows(path, parquet=False))
    except UserError as error:
        if isinstance(error.__cause__, TableError):
            raise UserError(f"{error} {advice}") from error
        raise
    for line, row in rows:
        if isinstance(row, ValueError) and "UTF-8" in str(row):
            raise UserError(f"Nothing was imported. {path}, line {line}: {row}. {advice}")
        yield line, row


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
