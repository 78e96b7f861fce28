import pytest

from rejoinder.systems.writing.planning import is_vague


@pytest.mark.parametrize(
    ("statement", "vague"),
    [
        ("Councillors praised it, and said that zoos would gain.", True),
        ("The mayor is doing this for the sake of zoos.", True),
        ("Friends of the zoo say it saves species.", False),
        ("It is plain that zoos save species.", False),
        ("Breeding saved the condor.", False),
    ],
)
def test_a_statement_is_vague_where_a_pronoun_comes_before_its_subject(statement, vague):
    assert is_vague(statement, "Zoos should stay open.") == vague
