import pytest

from rejoinder.cli.rate_study import print_results
from rejoinder.evaluate.study.results import study_results
from support.studies import questions, small_study


def answers(thread, by_system):
    scores = [score for score in by_system for _ in range(3)]
    return dict(zip(questions(thread), scores, strict=True))


def test_the_filter_drops_a_disputed_thread_and_keeps_one_with_a_single_rater():
    study = small_study(4)
    agreed, disputed, lone, _ = study.threads
    ratings = {
        "ann": answers(agreed, [5, 3, 1]) | answers(disputed, [5, 1, 1]) | answers(lone, [2, 2, 2]),
        "bo": answers(agreed, [5, 3, 1]) | answers(disputed, [1, 5, 5]),
    }
    results = study_results(study, ratings, "interval", 0.1)
    # The disputed thread has 18 scores, nine of each value, and all 18 ordered pairs differ.
    disagreement = pytest.approx(1 - 17 * 18 / (2 * 9 * 9))
    assert list(results["thread_alpha"].values()) == [1, disagreement, None]
    before, after = results["before"], results["after"]
    assert (results["threads"], before["threads"], after["threads"]) == (4, 3, 2)
    assert before["systems"]["human"]["coherence"] == pytest.approx((5 + 3 + 2) / 3)
    assert before["systems"]["human"]["ratings"] == 15
    assert [means["coherence"] for means in after["systems"].values()] == [3.5, 2.5, 1.5]
    # Of the 12 paired scores, five are 1, two are 3 and five are 5; six ordered pairs are 4 apart.
    expected = 2 * (5 * 2 * 4 + 2 * 5 * 4 + 5 * 5 * 16)
    assert before["alpha"]["coherence"] == pytest.approx(1 - 11 * 6 * 16 / expected)
    assert after["alpha"]["coherence"] == 1


def test_a_thread_at_the_threshold_stays_and_an_unrated_aspect_has_no_mean():
    study = small_study(1)
    first, second, _ = (candidate.id for candidate in study.threads[0].candidates)
    given = {(first, "coherence"): 4, (second, "coherence"): 2}
    after = study_results(study, {"ann": given, "bo": given}, "ordinal", 1)["after"]
    assert after["systems"]["human"] == {
        "appropriateness": None,
        "informativeness": None,
        "coherence": 4,
        "ratings": 2,
    }


def test_ratings_of_another_studys_replies_are_counted(capsys):
    own, other = small_study(2).threads
    ratings = {"ann": answers(own, [5, 3, 1]) | answers(other, [1, 1, 1])}
    results = study_results(small_study(1), ratings, "ordinal", 0.1)
    assert results["stray_ratings"] == 9
    print_results(results)
    assert "does not have their replies: 9 ratings" in capsys.readouterr().out
