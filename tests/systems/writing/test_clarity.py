import pytest

from rejoinder.systems.writing.clarity import is_prose, is_vague


@pytest.mark.parametrize(
    ("statement", "vague"),
    [
        ("Councillors praised it, and said that zoos would gain.", True),
        ("The mayor is doing this for the sake of zoos.", True),
        ("Zoos save species, he said.", True),
        ("The program would shut zoos.", True),
        ("Zoos cannot survive that law.", True),
        ("Jane Goodall backs zoos, she said.", False),
        ("Friends of the zoo say it saves species.", False),
        ("It is plain that zoos save species.", False),
        ("Breeding saved the condor.", False),
    ],
)
def test_a_statement_is_vague_where_a_pronoun_comes_before_its_subject(statement, vague):
    assert is_vague(statement, "Zoos should stay open.") == vague


@pytest.mark.parametrize(
    ("statement", "prose"),
    [
        ("Go to our page to learn why zoos matter.", False),
        ("SAVE OUR ZOO: neighbours stand up for the animals.", False),
        ("Why Closing The Zoo Would Be a Mistake.", False),
        ("The WWF and the San Diego Zoo say that breeding saves species.", True),
    ],
)
def test_a_headline_slogan_or_call_to_click_is_no_prose(statement, prose):
    assert is_prose(statement) == prose
