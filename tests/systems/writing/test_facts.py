import pytest

from rejoinder.systems.writing.facts import (
    after_so,
    appeals_to_research,
    lacks_every_name,
    new_figures,
    new_names,
    run_on,
)

SOURCE = 'Australia\'s U.S.-backed buyback took 650,000 guns in five years, or 20%. "It worked."'


@pytest.mark.parametrize(
    ("sentence", "new"),
    [
        ("It took 650000 guns in 5 years, which is twenty percent.", []),
        ("No one doubts one thing.", []),
        ("It took 65,000 guns.", ["65000"]),
        ("It took 650,000 million guns in six years.", ["6", "650000million"]),
        ("It took 5% of them, or one percent a year.", ["1%", "5%"]),
        ("Sales rose tenfold, then fell by one third.", ["10fold", "third"]),
        ("Twenty-five per cent of thousands were sold.", ["25%"]),
        ("Deaths fell by half, and sales doubled.", ["doubl", "half"]),
        ("Deaths fell by a third.", ["third"]),
        ("It cost $2.0 billion in 1996.", ["1996", "2.0billion"]),
    ],
)
def test_a_figure_is_known_in_digits_or_in_words(sentence, new):
    assert new_figures(sentence, SOURCE) == new


@pytest.mark.parametrize(
    ("sentence", "new"),
    [
        ("Australians gave up guns, and I think the US should too.", []),
        ('Buybacks help: "it worked," they said.', []),
        ("It's the owners' choice, and they don't mind.", []),
        ("The Act's rules stand, unlike the Patriot Act.", ["Patriot"]),
        ("China did the same.", ["China"]),
        ("Canada did the same.", ["Canada"]),
        ("So says Harvard, and the anti-NRA lobby.", ["Harvard", "NRA"]),
        ("They called it \u201ca triumph\u201d.", ["a triumph"]),
        ("Read more at win.example.com today.", ["win.example.com"]),
    ],
)
def test_a_name_link_or_quotation_needs_a_source(sentence, new):
    assert new_names(sentence, SOURCE) == new


@pytest.mark.parametrize(
    ("place", "people"),
    [
        ("Cuba", "Cubans"),
        ("China", "Chinese"),
        ("Mexico", "Mexican"),
        ("Iran", "Iranian"),
        ("India", "Indians"),
        ("Afghanistan", "Afghans"),
    ],
)
def test_a_place_and_its_people_are_one_name(place, people):
    assert new_names(f"Ask the {people} about America.", f"Trade with {place}.") == []
    assert new_names(f"Trade with {place} or Iraq.", f"Ask the {people}.") == ["Iraq"]


def test_a_text_on_another_place_lacks_the_claims_names():
    claim = "Lift the embargo on Cuba."
    assert lacks_every_name("The embargo on Syria failed.", claim)
    assert not lacks_every_name("The Cuban embargo failed.", claim)
    assert not lacks_every_name("The embargo on Syria failed.", "Lift the embargo.")


@pytest.mark.parametrize("claim", ["AI destroys jobs.", 'It is no "magic fix".', "Britain is hit."])
def test_a_name_in_another_form_or_a_quotation_rules_no_text_out(claim):
    assert not lacks_every_name("Artificial intelligence helps British firms.", claim)


def test_a_common_word_vouches_for_no_name():
    assert new_names("Ask Cato about Germany.", "Cats carry germs.") == ["Cato", "Germany"]


def test_a_closing_keeps_the_capital_of_a_name_in_the_debate():
    assert after_so("So, Apple must refuse.", "Make Apple unlock it.") == "So, Apple must refuse."
    assert after_so("So, Taxes must fall.", "Taxes should rise.") == "So, taxes must fall."


def test_an_appeal_to_research_claims_a_source():
    assert appeals_to_research("Studies show that it works.")
    assert appeals_to_research("The Supreme Court ruled against it.")
    assert not appeals_to_research("Encryption protects your data, and research saves lives.")


@pytest.mark.parametrize("name", ["Trump cut taxes.", "Congress can act.", "New York tried it."])
def test_only_a_name_keeps_its_capital_after_a_comma(name):
    assert run_on(name) == name
    assert run_on("Self-driving cars crash.") == "self-driving cars crash."


def test_a_rare_word_is_told_from_a_name_by_its_ending_or_by_the_debate():
    assert run_on("Encryption helps.") == "encryption helps."
    assert run_on("Allowing Medicare to bargain helps.").startswith("allowing")
    assert run_on("Arctic oil pays.", "Leave the Arctic alone.") == "Arctic oil pays."


def test_a_word_after_a_colon_is_no_name():
    assert new_names("It costs more: By law, cities pay Boeing.", "") == ["Boeing"]


def test_the_long_form_of_a_known_acronym_is_no_new_name():
    sentence = "The District of Columbia is no National Park."
    assert new_names(sentence, "D.C. should be a state.") == ["National", "Park"]
    assert new_names("The Aspen Institute is against it.", "Ban AI.") == ["Aspen", "Institute"]
