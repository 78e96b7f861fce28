import pytest

from rejoinder.text.tagger import tag


@pytest.mark.parametrize(
    ("words", "tags"),
    [
        ("", ""),
        ("it 's the increase", "PRP VBZ DT NN"),
        ("they would vote", "PRP MD VB"),
        ("Disagree with Disagree", "VBP IN NNP"),
        ("5 % of ___", "CD NN IN SYM"),
        ("they can ___ it", "PRP MD VB PRP"),
    ],
)
def test_a_words_place_mends_its_tag(words, tags):
    assert tag(words.split()) == tags.split()
