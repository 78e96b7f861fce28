import textwrap
from dataclasses import replace

import pytest

from rejoinder.config.files import locate
from rejoinder.config.load import load_settings
from rejoinder.corpus.examples import build_bank, build_example
from rejoinder.corpus.passages import article_passages
from rejoinder.corpus.phrases import with_phrases
from rejoinder.store.tally import Tally
from rejoinder.text.styles import load_styles
from support.debates import words
from support.news import article

PASSAGES = [
    {
        "passage_id": "1",
        "tokens": "",
        "phrases": ["the minimum wage", "small firms", "rent control"],
    },
    {"passage_id": "2", "tokens": "", "phrases": ["minimum wages", "wage theft"]},
]


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([20] * 6, [60, 60]),
        ([10] * 12, [60, 60]),
        ([60] * 3 + [20] * 3, [180, 60]),
        ([20] * 7, [60, 80]),
        ([50], [50]),
        ([49], []),
    ],
)
def test_a_passage_has_three_sentences_and_over_fifty_words(settings, lengths, expected):
    text = " ".join(f"So {words(length - 1)}." for length in lengths)
    tally = Tally()
    made = list(article_passages(article(text), tally, settings.passages))
    assert [len(passage["text"].split()) for passage in made] == expected
    assert tally.dropped["short_article"] == (not expected)


def test_wrapped_text_gives_the_same_passages(settings):
    text = " ".join(f"So {words(length)}." for length in range(10, 30))
    plain, wrapped = (
        list(article_passages(article(form), Tally(), settings.passages))
        for form in (text, "\r\n".join(textwrap.wrap(text)))
    )
    assert wrapped == plain


def test_a_verb_phrase_takes_its_object(settings):
    passage = {"text": "They will raise the minimum wage. It is one of those. Prices fell."}
    found = with_phrases(passage, settings.phrases)["phrases"]
    assert found == ["raise the minimum wage", "the minimum wage"]


def test_the_bank_takes_passages_in_turn_and_skips_near_copies(settings):
    passages = [(passage["passage_id"], passage["phrases"]) for passage in PASSAGES]
    bank = build_bank(passages, settings.examples)
    assert [(phrase["passage_id"], phrase["tokens"]) for phrase in bank] == [
        ("1", "the minimum wage"),
        ("1", "small firms"),
        ("2", "wage theft"),
        ("1", "rent control"),
    ]
    assert build_bank(passages, replace(settings.examples, bank_size=2)) == bank[:2]


def test_a_sentence_selects_the_phrases_that_share_a_stem(settings):
    sample = dict.fromkeys(["sample_id", "thread_id", "context_id", "split", "query_source"], "")
    sample |= {"depth": 0, "title": "T", "post": "P", "history": []}
    sample["target"] = "Higher wages help. I doubt the firm cares. So it is the same."
    styles = load_styles(locate("style", "thesis"))
    example = build_example(sample, PASSAGES, settings.examples, styles)
    planned = [(sentence["style"], sentence["selected"]) for sentence in example["sentences"]]
    assert planned == [("premise", [0, 2]), ("claim", [1]), ("filler", [])]
    assert len(example["bank"]) == 4


def test_by_default_the_bank_is_on_the_subject_and_a_sentence_keeps_its_own_wording():
    sample = dict.fromkeys(["sample_id", "thread_id", "context_id", "split", "query_source"], "")
    sample |= {"depth": 1, "title": "Wage theft is common", "post": "Firms get away with it."}
    sample["history"] = [{"speaker": 2, "text": "Rent control, rent control, rent control!"}]
    sample["target"] = "The police ignore petty theft. The weather is fine. So it is."
    phrases = [
        "rent control",
        "punish the theft",
        "his wage",
        "the thing",
        "small firms",
        "wage theft",
    ]
    passages = [{"passage_id": "1", "tokens": "", "phrases": phrases}]
    styles = load_styles(locate("style", "thesis"))
    example = build_example(sample, passages, load_settings().examples, styles)
    assert [p["tokens"] for p in example["bank"]] == ["wage theft", "small firms", "rent control"]
    planned = [(sentence["selected"], sentence["wording"]) for sentence in example["sentences"]]
    assert planned == [([0], "petty theft"), ([], "the weather"), ([], None)]
