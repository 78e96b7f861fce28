import pytest

from rejoinder.corpus.claims import claim_of
from rejoinder.text.claims import main_claim


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        (
            "CMV: Voting should be compulsory\nI grew up abroad. Voting took an hour.",
            "Voting should be compulsory",
        ),
        (
            "Should buses be free?\nSee this thread about buses: [URL]\nI think that city buses "
            "should be free for all riders. What do you say?",
            "City buses should be free for all riders.",
        ),
        ("So I really think that is wrong", "That is wrong"),
        ("I believe in capital punishment", "I believe in capital punishment"),
        ("I hardly think trams are safe", "I hardly think trams are safe"),
        ("So called free trams are dear", "So called free trams are dear"),
        ("Trams", "Trams"),
        ("I think", "I think"),
        ("", ""),
    ],
)
def test_the_main_claim_is_found_and_loses_its_hedge(text, claim):
    assert claim_of(text) == claim


def test_the_turn_to_answer_picks_among_claims():
    post = ["hello", "city buses should be free .", "rural roads should be paved ."]
    assert [main_claim(post, turn) for turn in ("free buses ?", "paved roads ?")] == [1, 2]
