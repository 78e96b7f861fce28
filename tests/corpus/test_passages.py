from dataclasses import replace

import pytest

from rejoinder.corpus.passages import article_passages
from rejoinder.store.tally import Tally
from rejoinder.text.quotable import quotable_sentences
from support.news import article

FIRST, SECOND = "The ferry lost money for six years.", "Its fares never rose."


@pytest.fixture
def cut(settings):
    def cut(text, tally=None, **stated):
        keeping = replace(settings.passages, min_article_words=0)
        return list(article_passages(article(text, **stated), tally or Tally(), keeping))

    return cut


@pytest.fixture
def quotes(cut):
    return lambda *given: [s for p in cut(*given) for s in quotable_sentences(p["text"])]


@pytest.mark.parametrize(
    "sentence",
    [
        "Sen. Ada Voss, D-Calif., and Gov. Lund met Ms. Park in St. Paul.",
        "Rep. Ida Roe, D-N.Y., doubts the U.S. Senate and the U.S.-U.K. Treaty.",
        "It is No. 1 in the list of J. R. Okoro and John F. Lund Jr. Monday.",
        "Govs. Lund and Roe spoke at 9 a.m. Tuesday, Jan. 5, of Roe v. Lund.",
        "\u201cIt is cheap. It is safe. We lied,\u201d the engineer said.",
        'She wrote: "It is cheap. Nobody believes that."',
        "\u201cIs it safe?\u201d Okoro asked.",
        "The toll (it was $2. Nobody paid) ended in May.",
        "It was not . . . Lund's idea.",
        "It was made in the U.S.",
    ],
)
def test_a_sentence_is_kept_whole(quotes, sentence):
    assert quotes(f"{FIRST} {sentence} {SECOND}") == [FIRST, sentence, SECOND]


@pytest.mark.parametrize("gap", ["\n\n", "\n", "\r\n", "\r", "\n \n"])
def test_a_heading_is_kept_but_not_quoted(cut, quotes, gap):
    text = f"Ferry finances{gap}{FIRST} {SECOND}"
    assert cut(text)[0]["text"] == f"Ferry finances\n{FIRST} {SECOND}"
    assert quotes(text) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("wrapped", "whole"),
    [
        ("It is not true that\nLund sold the ferry to a firm of his own.", None),
        ("The desali-\nnation plant shut.", "The desalination plant shut."),
        ("The desali\u00ad\nnation pl\u00adant shut.", "The desalination plant shut."),
        ("It \x1b[32mshut\x1b[0m\nearly.", "It shut early."),
        ("It is a well-\nknown risk.", "It is a well-known risk."),
        ("The anti-\nLund vote fell by 3-\n4 points.", "The anti-Lund vote fell by 3-4 points."),
        ("Both pre-\nand post-war fares fell.", "Both pre- and post-war fares fell."),
    ],
)
def test_a_wrapped_sentence_is_mended(quotes, wrapped, whole):
    assert quotes(wrapped) == [whole or wrapped.replace("\n", " ")]


def test_the_end_of_a_lead_in_is_not_quoted_alone(quotes):
    assert quotes(f"We found no sign that:\n- the ferry is unsafe.\n- {SECOND}") == [SECOND]


@pytest.mark.parametrize(
    ("debris", "kind"),
    [
        ("ADVERTISEMENT", "inline"),
        ("Story Continued Below", "advertisement"),
        ("The ferry leaves the quay on Monday. (AP Photo/Ida Roe)", "caption"),
        ("Ida Roe/Getty Images The ferry leaves the quay.", "caption"),
        ("FILE - The ferry leaves the quay. It was sold in May.", "caption"),
        ("In this May 4, 2019 file photo, the ferry leaves the quay.", "caption"),
        ("Read the rest of the story at the Harbour Review.", "teaser"),
        ("Save the ferry! \u2014 Ida Roe (@idaroe) May 4, 2019", "tweet"),
        ("Sign up for our morning briefing.", "prompt"),
        ("( RELATED: Why did the ferry fail?)", "teaser"),
        ("Ida Roe contributed to this report.", "notice"),
    ],
)
def test_debris_is_dropped_and_counted(cut, debris, kind):
    tally = Tally()
    assert cut(f"{FIRST}\n\n{debris}\n\n{SECOND}", tally)[0]["text"] == f"{FIRST}\n{SECOND}"
    assert list(tally.dropped) == [f"debris_{kind}"]


def test_prose_that_resembles_debris_is_kept(quotes):
    prose = ["More than 90 signed up.", "Advertisement revenue fell.", "Getty Images sued them."]
    assert quotes(" ".join(prose)) == prose


def test_a_card_over_a_name_is_cut_out(quotes):
    card = "Ida May RoeFerry vote is put off again Council to meet on Tuesday night MORE"
    assert quotes(f"Mayor Ida Roe {card} said no.") == ["Mayor Ida Roe said no."]


def test_each_sentence_is_cited_on_the_page_where_it_starts(cut):
    passages = cut(f"{FIRST} Its crew went\fon strike. {SECOND}\n\n\f\fIt shut.\f", title="Ferry")
    assert [(p["position"], p["page"], p["title"], p["text"]) for p in passages] == [
        (0, 1, "Ferry", f"{FIRST} Its crew went on strike."),
        (1, 2, "Ferry", SECOND),
        (2, 4, "Ferry", "It shut."),
    ]
    assert cut(FIRST)[0]["page"] is None
