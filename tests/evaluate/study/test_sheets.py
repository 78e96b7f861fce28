from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import ASPECTS
from rejoinder.evaluate.study.ratings import Ratings
from rejoinder.evaluate.study.sheets import import_sheet, rating_rows, task_rows, write_sheet
from support.studies import FORMULA, MARKUP, SYSTEMS, read_sheet, save_sheet, small_study

STUDY = small_study()


@pytest.fixture
def ratings(tmp_path):
    return Ratings(tmp_path / "study")


@pytest.fixture
def tasks(tmp_path):
    write_sheet(tmp_path / "tasks.csv", task_rows(STUDY, ["ann"]))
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
    assert [row["candidate"] for row in tasks] == [
        candidate.id for thread in STUDY.threads for candidate in thread.shuffled_for("ann")
    ]


def test_a_sheet_is_never_written_over(tmp_path, tasks):
    with pytest.raises(UserError, match="may hold answers"):
        write_sheet(tmp_path / "tasks.csv", [["x"]])
    assert read_sheet(tmp_path / "tasks.csv") == tasks


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_sheet_reads_the_same_however_it_is_saved(
    tmp_path, ratings, filled, delimiter, encoding, end
):
    rows = [{f" {name.title()}": cell.upper() for name, cell in row.items()} for row in filled]
    rows[0][" Coherence"] += ",0"
    rows[1][" Coherence"] += ".00 "
    rows.insert(2, {})
    path = save_sheet(tmp_path / "in.csv", rows, encoding, delimiter=delimiter, lineterminator=end)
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
    rows = [{name: row[name] for name in ("candidate", "rater", *ASPECTS)} for row in filled]
    rows[3] |= change
    with pytest.raises(UserError, match=f"line 5: {message}"):
        load(rows)
    assert ratings.by_rater() == {}


def test_saved_answers_change_only_on_request(load, ratings, filled):
    load([row | {"rater": ""} for row in filled], rater="Ann")
    assert load(filled) == {"repeated": 6}
    changed = [filled[0] | {"coherence": "5"}, *filled[1:]]
    with pytest.raises(UserError, match="--replace"):
        load(changed)
    with pytest.raises(UserError, match="an earlier line"):
        load([filled[0], *changed], replace=True)
    assert ratings.of("ann") == given(filled)
    assert load(changed, replace=True) == {"replaced": 1, "repeated": 5}
    assert ratings.of("ann") == given(changed)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"candidate,rater\nc1,ann\n", "no column `appropriateness`"),
        (b"candidate,rater\nc1,Zo\xeb\n", "line 2: not UTF-8.*save it as `CSV UTF-8`"),
        ("candidate\trater\n".encode("utf-16"), "save it as `CSV UTF-8`"),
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
