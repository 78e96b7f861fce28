import pytest

from rejoinder.systems.writing.position import is_demand, negated


@pytest.mark.parametrize(
    ("claim", "opposite"),
    [
        ("Zoos should be closed.", "Zoos should not be closed."),
        ("zoos shouldn't be closed!", "Zoos should be closed."),
        ("Zoos should not breed bears", "Zoos should breed bears."),
        ("Zoos ought to be free.", "Zoos should not be free."),
        ("It's time to close the zoos.", "We should not close the zoos."),
        ("We must not close the zoos.", "We should close the zoos."),
        ("This House would close the zoos.", "We should not close the zoos."),
        ("This House believes that zoos should close.", "Zoos should not close."),
        ("Don't pretend zoos are kind.", ""),
        ("Let's be honest.", ""),
        ("We need to talk about zoos.", ""),
        ("We have to pay more for zoos than Canadians do.", ""),
        ("It is wrong that bears should live in cages.", ""),
        ("Liberals say zoos should be closed.", ""),
        ("Zoos should be closed as they are cruel.", ""),
        ("Zoos should definitely be closed.", ""),
        ("I support zoos", "I oppose zoos."),
        ("I'm against closing zoos.", "I support closing zoos."),
        ("I support zoos, but not circuses.", ""),
        ("Don't get me started on zoos.", ""),
        ("I don't think zoos should be closed.", ""),
        ("No zoo should breed bears.", ""),
        ("Zoos should never breed bears.", ""),
        ("Zoos shouldn't get any money.", ""),
        ("Zoos should stop breeding bears.", ""),
        ("Zoos should close and parks should open.", ""),
        ("Why should zoos be closed?", ""),
        ("Zoos are cruel.", ""),
    ],
)
def test_a_claim_is_negated_only_where_that_surely_gives_its_opposite(claim, opposite):
    assert negated(claim) == opposite


def test_a_demand_is_told_from_a_statement_of_fact():
    claims = ["Zoos have to go.", "Zoos shouldn't exist.", "Zoos have tons of mustard."]
    assert list(map(is_demand, claims)) == [True, True, False]
