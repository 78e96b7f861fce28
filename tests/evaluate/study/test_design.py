import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rejoinder.errors import UserError
from rejoinder.evaluate.study.design import load_study, save_study
from rejoinder.evaluate.study.ratings import Ratings, rater_name
from rejoinder.evaluate.study.sampling import blind_thread, draw_study
from rejoinder.store.root import Outcome, Recipe, Root
from rejoinder.store.schemas import EXAMPLES
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally
from support.studies import questions, small_study


def test_a_study_reads_back_and_is_never_overwritten(tmp_path):
    save_study(tmp_path, small_study(2))
    save_study(tmp_path, small_study(3))
    assert load_study(tmp_path) == small_study(2)


def test_a_seed_draws_one_sample_from_each_thread_of_released_examples(tmp_path):
    text = {"post": "cut taxes . they hurt .", "history": [], "sentences": [{"tokens": "no ."}]}
    rows = [text | {"sample_id": f"{n % 20}/{n}", "thread_id": str(n % 20)} for n in range(60)]

    def work(folder):
        tally = Tally()
        tally.counted["test_examples"] = write_rows(folder / "data/test", rows, EXAMPLES)
        return Outcome(len(rows), tally, {})

    root = Root(tmp_path)
    examples = root.build(Recipe("examples", 1, {"retrieve.oracle": False}), work)
    first, again, other = (draw_study(root, examples, {}, 15, seed).threads for seed in (1, 1, 2))
    assert first == again != other
    assert len({thread.sample_id.split("/")[0] for thread in first}) == 15
    assert (first[0].title, first[0].post) == ("Cut taxes.", "They hurt.")
    assert [candidate.text for candidate in first[0].candidates] == ["No."]


def test_spelling_does_not_mark_the_human_and_equal_replies_are_rated_once():
    sample = {"sample_id": "a/b/0", "title": "", "post": "", "history": []}
    replies = {
        "human": "NASA doesn\N{RIGHT SINGLE QUOTATION MARK}t  agree.\nask Texas",
        "multi": "Nasa doesn't agree. Ask texas",
        "retrieval": "",
    }
    assert [(c.text, c.systems) for c in blind_thread(sample, replies).candidates] == [
        ("Nasa doesn't agree. Ask texas", ["human", "multi"]),
        ("", ["retrieval"]),
    ]


def test_each_system_comes_first_about_equally_often():
    thread = small_study().threads[0]
    firsts = [thread.shuffled_for(f"rater {n}")[0].systems[0] for n in range(600)]
    assert all(160 < firsts.count(c.systems[0]) < 240 for c in thread.candidates)


def test_answers_saved_at_the_same_time_are_all_kept(tmp_path):
    asked = questions(small_study().threads[0])
    with ThreadPoolExecutor(len(asked)) as pool:
        list(pool.map(lambda question: Ratings(tmp_path).save("ann", {question: 4}), asked))
    assert Ratings(tmp_path).by_rater() == {"ann": dict.fromkeys(asked, 4)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 2}', "Upgrade rejoinder"),
        ('{"format_ver', "restore a copy"),
        ("[]", "restore a copy"),
        ('{"format_version": 1}', "it has no 'scores'"),
        ('{"format_version": 1, "scores": {"c1": {"coherence": 44}}}', "44 is not a score"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_written_over(tmp_path, content, message):
    ratings = Ratings(tmp_path)
    ratings.save("ann", {("c1", "coherence"): 2})
    (file,) = (tmp_path / "ratings").iterdir()
    stored = {"format_version": 1, "rater": "ann", "scores": {"c1": {"coherence": 2}}}
    assert json.loads(file.read_text()) == stored
    file.write_text(content)
    with pytest.raises(UserError, match=message):
        ratings.save("ann", {("c2", "coherence"): 3})
    assert file.read_text() == content


def test_a_rater_has_one_name_however_it_is_typed():
    assert (
        rater_name("  ZOE\N{COMBINING DIAERESIS}   Ames. ") == rater_name("Zoë Ames") == "zoë ames"
    )
    for bad in ("", " ", "=1+1", "../x", "a" * 65, "a\x1b[2J"):
        with pytest.raises(ValueError, match="must start with"):
            rater_name(bad)


def test_a_second_file_of_a_rater_does_not_hide_the_first(tmp_path):
    ratings = Ratings(tmp_path)
    ratings.save("ann", {("c1", "coherence"): 2})
    (file,) = (tmp_path / "ratings").iterdir()
    file.with_name("old copy.json").write_bytes(file.read_bytes())
    with pytest.raises(UserError, match=r"old copy\.json holds ratings by ann"):
        ratings.by_rater()


def test_a_study_that_lacks_a_field_is_named(tmp_path):
    (tmp_path / "study.json").write_text('{"format_version": 1, "threads": []}')
    with pytest.raises(UserError, match=r"study\.json is damaged"):
        load_study(tmp_path)
