import pytest

from rejoinder.config.files import locate
from rejoinder.errors import UserError
from rejoinder.text.styles import load_styles
from rejoinder.text.tokens import tokenized


@pytest.mark.parametrize(
    ("sentence", "style"),
    [
        ("I don't believe it.", "claim"),
        ("We really should act.", "claim"),
        ("That makes no sense.", "claim"),
        ("The ban was unconstitutional.", "claim"),
        ("It's wrong.", "claim"),
        ("In my opinion, no.", "claim"),
        ("The chances of that are slim.", "claim"),
        ("I agree that it helps.", "claim"),
        ("Patrols reduced theft.", "premise"),
        ("Take Norway, for example.", "premise"),
        ("The helpless sheep wandered.", "filler"),
        ("This wrong turn led home.", "filler"),
    ],
)
def test_table_4_2(sentence, style):
    assert load_styles(locate("style", "thesis")).label(tokenized(sentence)) == style


def test_a_broken_pattern_is_named(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("claim = ['(a']\npremise = ['b']")
    with pytest.raises(UserError, match=r"claim pattern in .*mine.toml"):
        load_styles(path)


@pytest.mark.parametrize(
    ("sentence", "style"),
    [
        ("I think rent control should be abolished.", "claim"),
        ("In 1994 the city had 12,000 more flats than it has today.", "premise"),
        ("What do you mean by that?", "filler"),
    ],
)
def test_the_learned_labeller_on_sentences_that_it_has_not_seen(sentence, style):
    assert load_styles(locate("style", "learned")).label(tokenized(sentence)) == style


def test_a_labeller_learns_from_ones_own_file_which_must_have_every_style(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text('[examples]\nclaim = ["Red sky"]\npremise = ["Blue sea"]\n')
    with pytest.raises(UserError, match=r"examples\.filler"):
        load_styles(path)
    path.write_text(path.read_text() + 'filler = ["Green hill"]')
    assert [*map(load_styles(path).label, ["a sea", "a hill"])] == ["premise", "filler"]
