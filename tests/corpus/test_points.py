import pytest

from rejoinder.corpus.points import Points, points_of
from rejoinder.records import Debate, Turn

CLAIM = "Cities should cap rents"


@pytest.mark.parametrize(
    ("post", "claim", "reasons"),
    [
        ("I think that cities should cap rents", CLAIM, []),
        (
            f"{CLAIM}, because landlords evict poor families",
            CLAIM,
            ["Landlords evict poor families"],
        ),
        (f"{CLAIM} because of greed", f"{CLAIM} because of greed", []),
        (
            f"{CLAIM}. Why not try? Caps keep families housed.",
            f"{CLAIM}.",
            ["Caps keep families housed."],
        ),
        ("Although caps deter builders, cities should cap rents", CLAIM, []),
        (f"{CLAIM}. I admit that caps deter some builders.", f"{CLAIM}.", []),
        ("Fine!", "Fine!", []),
        (f"Some people say that caps deter builders. {CLAIM}.", f"{CLAIM}.", []),
        (
            "Yes, ban guns. Criminals buy guns legally.",
            "Yes, ban guns.",
            ["Criminals buy guns legally."],
        ),
        *(
            (claim, claim, [])
            for claim in (
                "Vaccines may cause autism, but nobody listens.",
                "While in prison, people should vote.",
                "We should not ban drugs just because they do people harm.",
            )
        ),
    ],
)
def test_an_opinion_gives_its_claim_and_its_reasons(post, claim, reasons):
    assert points_of(Debate("", post)) == Points(claim, tuple(reasons))


@pytest.mark.parametrize(
    "turn",
    [
        "Fine, builders may leave, but caps keep families housed.",
        "You\N{RIGHT SINGLE QUOTATION MARK}re right that builders leave. "
        "But caps keep families housed.",
        "I agree that rent caps should not deter builders. Still, caps keep families housed.",
        "Even if builders leave the city, caps keep families housed.",
        "Builders may leave the city, but caps keep families housed.",
    ],
)
def test_the_last_turn_gives_its_point_and_not_its_concession(turn):
    history = (Turn("other", "Builders leave."), Turn("author", turn))
    assert points_of(Debate("", CLAIM, history)).latest == "Caps keep families housed."


@pytest.mark.parametrize(
    "last",
    [
        Turn("other", "Caps drive builders away."),
        Turn("author", "No way."),
        Turn("author", "Fine, you win."),
    ],
)
def test_a_turn_of_our_side_or_with_no_point_is_not_answered(last):
    assert points_of(Debate("", CLAIM, (last,))) == Points(CLAIM)


def test_a_title_is_the_claim_if_it_states_one():
    post = "I believe that we should free all animals. Cages are small."
    assert points_of(Debate("CMV: Zoos are cruel", post)).claim == "Zoos are cruel"
    assert points_of(Debate("On zoos", post)).claim == "We should free all animals."


def test_a_post_with_no_stop_gives_a_claim_that_a_model_can_read():
    assert len(points_of(Debate("", "rents rise " * 5000)).claim.split()) == 60
