import pytest

from rejoinder.text.tagger import _textblob_tagger, tag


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


def test_textblobs_tagger_is_the_same_without_its_package():
    from textblob.en import lexicon, parser

    words = [*lexicon, "Zorbed", "zorbed", "zorbing", "zorb-like", "12,5", "zorbs"]
    assert _textblob_tagger()(words) == parser.find_tags(words)
