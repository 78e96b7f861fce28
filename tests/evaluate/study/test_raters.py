import pytest

from rejoinder.evaluate.study.design import save_study
from rejoinder.evaluate.study.raters import similar_names
from rejoinder.evaluate.study.ratings import Ratings
from support.commands import rejoinder
from support.studies import questions, small_study

STUDY = small_study()
FIRST, SECOND, THIRD = questions(STUDY.threads[0])[:3]


@pytest.mark.parametrize("typed", ["zoe smith", "zoë smyth", "smith, zoë", "zoë", "zoe_smith"])
def test_a_name_is_like_its_other_spellings(typed):
    assert similar_names(typed, ["ann lee", "zoë smith", "bo", typed]) == ["zoë smith"]


def test_raters_are_named_merged_and_dropped_and_no_rating_is_lost(tmp_path):
    def rate(*arguments):
        done = rejoinder("rate", *arguments, "--root", tmp_path)
        return " ".join((done.out + done.err).split())

    (folder := tmp_path / "studies/default").mkdir(parents=True)
    save_study(folder, STUDY)
    ratings = Ratings(folder)
    given = {"ann": {FIRST: 1, SECOND: 2}, "anne": {SECOND: 5, THIRD: 3}, "bo": {FIRST: 4}}
    for rater, answers in given.items():
        ratings.save(rater, answers)
    assert "ann (2), anne (2), bo (1). Names that are alike: ann and anne." in rate("report")
    assert "differ in 1 of their scores" in rate("merge", "Anne", "ann")
    assert "Did you mean 'bo'" in rate("drop", "bob")
    assert "Name two raters" in rate("merge", "Ann", "ann")
    assert ratings.by_rater() == given

    assert "from anne to ann: 2." in rate("merge", "Anne", "ann", "--replace")
    assert "dropped: 1." in rate("drop", "Bo")
    assert ratings.by_rater() == {"ann": {FIRST: 1, SECOND: 5, THIRD: 3}}
    for kept in folder.glob("removed/*/*.json"):
        kept.replace(folder / "ratings" / kept.name)
    assert ratings.by_rater() == given
