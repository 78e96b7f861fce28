import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import (
    SPECIAL_TOKENS,
    detokenize,
    is_longer,
    split_words,
    tokenize,
    tokenized,
)
from rejoinder.text.wordlist import WordList

PIECES = ["Do", "n't", "'s", "ca", "U.S.", "1,200.5", "-", "well", " ", " ", ".", '"', "[URL]", "é"]
prose = st.lists(st.sampled_from([*PIECES, *SPECIAL_TOKENS]), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't! It's $1,200.50.", "do n't ! it 's $ 1,200.50 ."),
        ("don\N{RIGHT SINGLE QUOTATION MARK}t", "do n't"),
        ("do n't", "do n't"),
        ("The U.S. is well-known, e.g. at [URL]", "the u.s. is well-known , e.g. at [url]"),
        ("O'Brien...", "o'brien ..."),
    ],
)
def test_tokens(text, tokens):
    assert tokenized(text) == tokens


@given(prose)
def test_no_character_is_lost_and_no_special_token_made(text):
    tokens = tokenize(text)
    assert "".join(tokens) == text.lower().replace(" ", "")
    assert not set(tokens) & set(SPECIAL_TOKENS)


def test_a_sentence_survives_the_round_trip():
    text = "I don't think \"$5 (or 10%)\" is fair, and I'll say why at [URL]."
    assert detokenize(tokenize(text)) == text


def test_sentences_end_at_stops_and_lines_but_not_at_abbreviations():
    text = "A title\nDr. Lee paid $3.50 today. Was it fair?"
    assert split_sentences(text) == ["A title", "Dr. Lee paid $3.50 today.", "Was it fair?"]


def test_a_word_list_matches_whole_literal_words():
    entries = WordList(["Ass", "s.o.b.", "sh!+", "two words", " "])
    assert entries.find("A class assessment of sxoxbx, shh and two more words") is None
    assert entries.find("You ASS.") == "ass"
    assert entries.find("oh sh!+") == "sh!+"
    assert entries.find("two\nwords") == "two words"


@given(st.text("ab'.\n \u00a0\x1c\u2026"), st.integers(0, 6))
def test_is_longer_agrees_with_counting(text, tokens):
    assert is_longer(text, tokens) == (len(split_words(text)) > tokens)


@given(st.text("an't.-1,\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE} \n", max_size=30))
def test_a_word_too_long_to_cache_changes_no_other_token(text):
    assert split_words(f"{text} {'x' * 50}") == [*split_words(text), "x" * 50]
