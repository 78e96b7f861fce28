"""CSV for spreadsheets and crowd platforms: blind tasks out, and their answers in."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.sources.lines import table_rows
from rejoinder.store.schemas import Row
from rejoinder.study.design import ASPECTS, SCORES, Study
from rejoinder.study.ratings import Answers, Ratings, rater_name
from rejoinder.text.cells import as_text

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
    """Save all of a sheet or none, and count its rows by what became of them.

    `rater` stands for rows that name none. `replace` lets the sheet change saved answers.
    """
    candidates, saved = study.candidates, ratings.by_rater()
    read: dict[str, Answers] = defaultdict(dict)
    rows: Counter[str] = Counter()
    faults = []
    for line, row in _sheet_rows(path):
        try:
            if isinstance(row, ValueError):
                raise row
            if row.get("assignmentstatus", "").lower() == "rejected":
                rows["rejected"] += 1
            elif answers := _answers(row, candidates):
                name = _rater(row, rater)
                rows[_fate(answers, read[name], saved.get(name, {}), replace)] += 1
                read[name] |= answers
            else:
                rows["unrated"] += 1
        except ValueError as error:
            faults.append(f"\n  line {line}: {error}")
    if faults:
        more = f"\n  and {len(faults) - SHOWN_FAULTS:,} more" * (len(faults) > SHOWN_FAULTS)
        raise UserError(f"Nothing was imported. Mend {path}:{''.join(faults[:SHOWN_FAULTS])}{more}")
    if not rows:
        raise UserError(f"{path} has no rows under its header.")
    for name, answers in read.items():
        ratings.save(name, answers)
    return rows


def _sheet_rows(path: Path) -> Iterator[tuple[int, Row | ValueError]]:
    """A platform repeats the task's empty columns beside its answers, so a filled cell wins."""
    for line, row in table_rows(path, parquet=False):
        if isinstance(row, ValueError):
            yield line, row
            continue
        cells: Row = {}
        for name, cell in row.items():
            column = _PLATFORM_PREFIX.sub("", name)
            cells[column] = cell.strip() or cells.get(column, "")
        if missing := [name for name in ("candidate", *ASPECTS) if name not in cells]:
            raise UserError(
                f"{path} has no column `{missing[0]}`. It must be CSV, with a first line that "
                f"names the columns candidate, {', '.join(ASPECTS)}."
            )
        yield line, cells


def _answers(row: Row, candidates: Collection[str]) -> Answers:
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


def _rater(row: Row, default: str) -> str:
    if typed := next(filter(None, map(row.get, _RATER_COLUMNS)), default):
        return rater_name(typed)
    raise ValueError("it names no rater; fill the `rater` column, or give --rater")


def _fate(answers: Answers, above: Answers, saved: Answers, replace: bool) -> str:
    def contradicts(earlier: Answers) -> bool:
        return any(earlier.get(question, score) != score for question, score in answers.items())

    if contradicts(above):
        raise ValueError("an earlier line has other scores for the same rater and candidate")
    if contradicts(saved):
        if not replace:
            raise ValueError("other scores are saved for this rater; --replace overwrites them")
        return "replaced"
    return "new" if any(q not in above and q not in saved for q in answers) else "repeated"
