from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import ASPECTS
from rejoinder.evaluate.study.ratings import Ratings
from rejoinder.evaluate.study.sheet_files import write_sheet
from rejoinder.evaluate.study.sheets import INSTRUCTIONS, import_sheet, rating_rows, task_rows
from support.studies import FORMULA, MARKUP, SYSTEMS, read_sheet, save_sheet, small_study

STUDY = small_study()


@pytest.fixture
def ratings(tmp_path):
    return Ratings(tmp_path / "study")


@pytest.fixture
def tasks(tmp_path):
    write_sheet(tmp_path / "tasks.csv", task_rows(STUDY, ["ann"]), INSTRUCTIONS)
    return read_sheet(tmp_path / "tasks.csv")


@pytest.fixture
def filled(tasks):
    return [
        row | {aspect: str((n + k) % 5 + 1) for k, aspect in enumerate(ASPECTS)}
        for n, row in enumerate(tasks)
    ]


@pytest.fixture
def load(tmp_path, ratings):
    def load(rows, **options):
        return import_sheet(save_sheet(tmp_path / "in.csv", rows), STUDY, ratings, **options)

    return load


def given(rows):
    return {(row["candidate"], aspect): int(row[aspect]) for row in rows for aspect in ASPECTS}


def test_tasks_are_blind_and_hold_no_formula(tasks):
    cells = [cell for row in tasks for cell in (*row, *row.values())]
    assert not [c for c in cells for word in (*SYSTEMS, "secret", "print") if word in c.lower()]
    assert not [cell for cell in cells if cell.startswith("=")]
    assert FORMULA in tasks[0]["title"]
    assert MARKUP in tasks[0]["post"]
    assert all(said in tasks[0]["instructions"] for said in [*ASPECTS.values(), "5 (strongly"])
    assert [row["candidate"] for row in tasks] == [
        candidate.id for thread in STUDY.threads for candidate in thread.shuffled_for("ann")
    ]


def test_a_sheet_is_never_written_over(tmp_path, tasks):
    with pytest.raises(UserError, match="may hold answers"):
        write_sheet(tmp_path / "tasks.csv", [["x"]])
    assert read_sheet(tmp_path / "tasks.csv") == tasks


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("above", "end"), [("", "\n"), ("sep={0}\r\n", "\r\n"), ("My ratings{0}{0}\n\n", "\n")]
)
def test_a_sheet_reads_the_same_however_it_is_saved(
    tmp_path, ratings, filled, delimiter, encoding, above, end
):
    rows = [{f" {name.title()}": cell.upper() for name, cell in row.items()} for row in filled]
    rows[0][" Coherence"] += ",0"
    rows[1][" Coherence"] += ".00 "
    rows.insert(2, {})
    path = save_sheet(tmp_path / "in.csv", rows, delimiter=delimiter, lineterminator=end)
    path.write_bytes((above.format(delimiter) + path.read_bytes().decode()).encode(encoding))
    assert import_sheet(path, STUDY, ratings) == {"new": 6}
    assert ratings.by_rater() == {"ann": given(filled)}


def test_mechanical_turk_results_are_read_and_every_row_is_counted(load, ratings, tasks, filled):
    rows = [
        {"WorkerId": "A1B2", "AssignmentStatus": "Approved", "Title": "Rate a reply"}
        | {f"Answer.{aspect}": answer[aspect] for aspect in ASPECTS}
        | {f"Input.{name}": cell for name, cell in task.items()}
        for task, answer in zip(tasks, filled, strict=True)
    ]
    rows[4]["AssignmentStatus"] = "Rejected"
    rows[5] |= {f"Answer.{aspect}": "N/A" for aspect in ASPECTS}
    assert load([*rows, rows[0]]) == {"new": 4, "rejected": 1, "unrated": 1, "repeated": 1}
    assert ratings.by_rater() == {"a1b2": given(filled[:4])}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coherence": "6"}, "coherence is '6', not a whole number"),
        ({"coherence": "3.5"}, "coherence is '3.5'"),
        ({"coherence": "good"}, "coherence is 'good'"),
        ({"candidate": "c123"}, "this study has no candidate 'c123'"),
        ({"rater": ""}, "it names no rater"),
        ({"rater": "=cmd"}, "a rater's name must"),
    ],
)
def test_one_bad_row_stops_the_whole_import(load, ratings, filled, change, message):
    filled[3] |= change  # each row above it has several lines
    with pytest.raises(UserError, match=f"row 5: {message}"):
        load(filled)
    assert ratings.by_rater() == {}


def test_saved_answers_change_only_on_request(load, ratings, filled):
    load([row | {"rater": ""} for row in filled], rater="Ann")
    assert load(filled) == {"repeated": 6}
    changed = [filled[0] | {"coherence": "5"}, *filled[1:]]
    with pytest.raises(UserError, match="--replace"):
        load(changed)
    with pytest.raises(UserError, match="an earlier row"):
        load([filled[0], *changed], replace=True)
    assert ratings.of("ann") == given(filled)
    assert load(changed, replace=True) == {"replaced": 1, "repeated": 5}
    assert ratings.of("ann") == given(changed)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"candidate,rater\nc1,ann\n", "no column `appropriateness`"),
        (b"PK\3\4 cut short", "not an Excel workbook.*Save it as .xlsx or CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0>\x81", "Save it as .xlsx or CSV"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, ratings, content, message):
    (path := tmp_path / "in.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        import_sheet(path, STUDY, ratings)


def test_exported_ratings_name_their_systems_and_import_again(tmp_path, ratings, filled):
    write_sheet(path := tmp_path / "all.csv", rating_rows(STUDY, {"ann": given(filled)}))
    assert [row["system"] for row in read_sheet(path)] == [*SYSTEMS] * 2
    import_sheet(path, STUDY, ratings)
    assert ratings.by_rater() == {"ann": given(filled)}


def test_work_rejected_after_its_import_is_withdrawn_on_request(load, ratings, filled):
    submitted = [row | {"AssignmentStatus": "Submitted"} for row in filled]
    rejected = [row | {"AssignmentStatus": "Rejected"} for row in filled]
    load(submitted)
    assert load([rejected[0], *submitted]) == {"rejected": 1, "repeated": 6}
    reviewed = [rejected[0], *submitted[1:]]
    with pytest.raises(UserError, match="--replace withdraws"):
        load(reviewed)
    assert load(reviewed, replace=True) == {"withdrawn": 1, "repeated": 5}
    assert ratings.of("ann") == given(filled[1:])
    assert load(reviewed) == {"rejected": 1, "repeated": 5}
    load(rejected, replace=True)
    assert ratings.by_rater() == {}


def test_a_sheet_passed_on_does_not_replace_its_first_raters_answers(load, ratings, filled):
    load(filled, rater="Ann")
    with pytest.raises(UserError, match="its rater is ann, but --rater is bo"):
        load([row | {"coherence": "1"} for row in filled], rater="bo", replace=True)
    assert ratings.by_rater() == {"ann": given(filled)}


def test_an_answer_given_during_an_import_is_not_overwritten(tmp_path, filled):
    question = (filled[0]["candidate"], "coherence")
    page = Ratings(tmp_path / "study")

    class Interrupted(Ratings):
        def by_rater(self):
            saved = super().by_rater()
            wait([pool.submit(page.save, "ann", {question: 5})], timeout=0.5)
            return saved

    with ThreadPoolExecutor(1) as pool:
        sheet = save_sheet(tmp_path / "in.csv", filled)
        import_sheet(sheet, STUDY, Interrupted(tmp_path / "study"))
    assert page.of("ann") == given(filled) | {question: 5} != given(filled)


@pytest.mark.parametrize(("above", "row"), [("sep=,\n", 5), ("Ratings\n\n", 7)])
def test_a_row_has_the_number_that_a_spreadsheet_shows(tmp_path, ratings, filled, above, row):
    filled[3]["coherence"] = "6"
    path = save_sheet(tmp_path / "in.csv", filled)
    path.write_bytes(above.encode() + path.read_bytes())
    with pytest.raises(UserError, match=f"row {row}: coherence is '6'"):
        import_sheet(path, STUDY, ratings)


def test_a_workbook_explains_itself_holds_no_formula_and_comes_back(tmp_path, ratings, filled):
    write_sheet(path := tmp_path / "tasks.XLSX", task_rows(STUDY, ["ann"]), INSTRUCTIONS)
    book = load_workbook(path)
    sheet = book.active
    assert tuple(cell.value for cell in sheet["A"][:4]) == INSTRUCTIONS
    assert (sheet["D6"].value, sheet["D6"].data_type) == (STUDY.threads[0].title, "s")
    for cells, row in zip(sheet["H6:J11"], filled, strict=True):
        for cell, aspect in zip(cells, ASPECTS, strict=True):
            cell.value = int(row[aspect])
    book.create_sheet("Notes", 0).append(["The second candidate was odd."])
    book.save(path)
    assert import_sheet(path, STUDY, ratings) == {"new": 6}
    assert ratings.by_rater() == {"ann": given(filled)}

    sheet["J9"] = 6
    book.save(path)
    with pytest.raises(UserError, match="row 9: coherence is '6'"):
        import_sheet(path, STUDY, ratings)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(UserError, match="all hold tasks"):
        import_sheet(path, STUDY, ratings)


@pytest.mark.parametrize(("name", "row"), [("tasks.csv", 5), ("tasks.xlsx", 9)])
def test_a_text_past_excels_limit_is_warned_of(tmp_path, capsys, name, row):
    long = replace(STUDY.threads[1], post="\x1b" + "a" * 32_767)
    study = replace(STUDY, threads=[STUDY.threads[0], long])
    write_sheet(tmp_path / name, task_rows(study, []), INSTRUCTIONS)
    assert f"3 of the rows pass, from row {row}." in capsys.readouterr().err


def test_a_new_name_like_a_saved_one_is_warned_of(load, filled, capsys):
    load(filled)
    load([row | {"rater": "Anne"} for row in filled])
    assert "anne is a new rater. If that is ann," in capsys.readouterr().err
