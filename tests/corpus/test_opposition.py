import pytest

from rejoinder.corpus.opposition import load_cues
from rejoinder.text.tokens import tokenized

SAID = "Rent control keeps homes cheap."


@pytest.mark.parametrize(
    ("text", "alone", "after_quote"),
    [
        ("No, rent control shrinks the supply.", True, True),
        ("Rent control doesn't build a single flat.", False, True),
        ("Rent control began in the war.", False, False),
        ("Exactly, and rent control is not the only way.", False, False),
        ("Sorry, I didn't see your post on rent control.", False, False),
        ("But the weather was fine.", False, True),  # it shares no word with what was said
    ],
)
def test_what_counts_as_arguing_against(text, alone, after_quote):
    found = [load_cues().opposes(tokenized(text), SAID, quoted) for quoted in (False, True)]
    assert found == [alone, after_quote]


@pytest.mark.parametrize(
    ("text", "insulting"),
    [
        ("Only sodomites want that.", True),
        ("You're just too stupid to see it.", True),
        ("Homosexual couples pay the same taxes.", False),
        ("It is a stupid law.", False),
        ("You are a pathetic liar.", True),
        ("Homo sapiens evolved from a Homo erectus group.", False),
        ("Trade creates winners and losers, and patent trolls retard growth.", False),
        ("Queer youth are at higher risk.", False),
        ("If you are sick you need a doctor.", False),
    ],
)
def test_an_insult_is_aimed_at_people(text, insulting):
    assert load_cues().is_insulting(tokenized(text)) == insulting
