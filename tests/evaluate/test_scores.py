import json
import math
from itertools import zip_longest
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU

from rejoinder.evaluate.scores.bleu import bleu, bleu_statistics
from rejoinder.evaluate.scores.diversity import describe
from rejoinder.evaluate.scores.meteor import meteor
from rejoinder.evaluate.scores.rouge import rouge_l
from support.commands import rejoinder
from support.debates import write_lines

word = st.sampled_from(["tax", "taxes", "taxed", "Law", "laws", "a", "n't", ",", "\u00e9", "u.s."])
output = st.lists(word, max_size=12).map(" ".join)
reference = st.lists(word, min_size=1, max_size=12).map(" ".join)


@st.composite
def corpora(draw):
    """Outputs and their references, which some of them share."""
    sets = draw(st.lists(st.lists(reference, min_size=1, max_size=4), min_size=1, max_size=3))
    pairs = draw(st.lists(st.tuples(output, st.sampled_from(sets)), min_size=1, max_size=6))
    return tuple(zip(*pairs, strict=True))


@given(corpora())
@example((["a"], [["a"]]))
@example((["a b"], [["b a"]]))
@example(([""], [["a"]]))
def test_summed_statistics_give_sacrebleus_corpus_score(corpus):
    outputs, references = corpus
    metric = BLEU(max_ngram_order=2, tokenize="none")
    expected = metric.corpus_score(outputs, list(zip_longest(*references))).score
    assert bleu(bleu_statistics(outputs, references).sum(0)) == pytest.approx(expected)


@given(corpora())
@example((["a b c " * 40], [["c a b b " * 50]]))
def test_rouge_l_equals_rouge_scores(corpus):
    scorer = RougeScorer(["rougeL"], use_stemmer=False)
    best = [scorer.score_multi(texts, text)["rougeL"] for text, texts in zip(*corpus, strict=True)]
    assert rouge_l(*corpus) == pytest.approx([100 * score.fmeasure for score in best])


@given(corpora())
def test_meteor_equals_nltks_without_synonyms(corpus):
    no_synonyms = SimpleNamespace(synsets=lambda _: [])
    expected = [
        100 * meteor_score(map(str.split, texts), text.split(), wordnet=no_synonyms)
        for text, texts in zip(*corpus, strict=True)
    ]
    assert meteor(*corpus) == pytest.approx(expected)


def test_diversity():
    assert describe(["a b a b", ""], ["t", "u"]) == {
        "length": 2,
        "distinct_1": 1,
        "distinct_2": 1,
        "distinct_3": 1,
        "type_token_ratio": 0.25,
        "repeated": 0,
    }


def test_only_a_repeat_in_another_thread_counts():
    assert describe(["a", "a", "a", "b", "b"], ["t", "t", "u", "t", "t"])["repeated"] == 60


def score(folder, outputs, references):
    files = [
        write_lines(folder / name, [{"id": id, "text": text} for id, text in rows])
        for name, rows in (("outputs.jsonl", outputs), ("references.jsonl", references))
    ]
    return rejoinder("score", *files, "--json")


def test_score_joins_by_id_and_tokenises_both_sides_alike(tmp_path):
    outputs = [("b", "taxes fund roads"), (1, "i do n't agree")]
    references = [("1", "I don't agree"), (1, "No"), ("b", "Taxes fund new roads"), ("b", "")]
    scores = json.loads(score(tmp_path, outputs, references).out)
    # 7 tokens against 8; all 7 words match, and 4 of the 5 bigrams.
    assert scores["bleu2"] == pytest.approx(100 * math.exp(1 - 8 / 7) * math.sqrt(4 / 5))
    assert scores["rouge_l"] == pytest.approx(100 * (1 + 6 / 7) / 2)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([("a", "x"), ("a", "y")], "more than one output for id 'a'"),
        ([("a", "x"), ("z", "y")], "no reference for id 'z'"),
        ([("a", "x")], "no output for id 'b'"),
        ([("a", None)], "line 1: no `text`"),
        ([], "is empty"),
    ],
)
def test_score_refuses_what_it_cannot_join(tmp_path, outputs, message):
    done = score(tmp_path, outputs, [("a", "x"), ("b", "y")])
    assert (done.status, done.out) == (2, "")
    assert message in done.err
