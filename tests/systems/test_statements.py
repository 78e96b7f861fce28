import pytest

from rejoinder.systems.evidence.statements import statements

LEAD = "Mayor Ida Brandt has studied the new rent cap for a year."


@pytest.mark.parametrize(
    "leaning",
    [
        "Not if the rent cap in the city were abolished.",
        "That would drive the builders out of the city.",
        "But she doubts that the cap helps any tenant.",
        '"The cap drives builders away. It helps nobody," she said.',
    ],
)
def test_a_sentence_that_leans_on_the_one_before_comes_with_it_or_not_at_all(leaning):
    assert list(statements(f"{LEAD} {leaning}")) == [LEAD, f"{LEAD} {leaning}"]
    assert list(statements(leaning)) == []
    assert list(statements(f"{LEAD}\nA heading\n{leaning}")) == [LEAD]


@pytest.mark.parametrize(
    "whole",
    [
        '"The cap drives builders away. It helps nobody," said Ida Brandt.',
        "It is wrong to think that caps help tenants.",
        "But the cap has cost the city 900 homes.",
    ],
)
def test_a_sentence_that_stands_alone_is_quoted_alone(whole):
    assert list(statements(f"{LEAD} {whole}")) == [LEAD, whole]


@pytest.mark.parametrize(
    "text",
    [
        "Does the rent cap really help any of the tenants?",
        '"The cap drives builders away from the whole city.',
        "Caps are bad.",
        "The figures on the rent cap are all at [URL] for anyone.",
    ],
)
def test_questions_halves_and_scraps_are_no_statements(text):
    assert list(statements(text)) == []
