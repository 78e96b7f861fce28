import math

import pytest

from rejoinder.bench.scoring import measure
from rejoinder.evaluate.corpus import describe_corpus
from rejoinder.evaluate.scoring import read_analysis, score_system
from rejoinder.store.root import Root
from rejoinder.store.tables import read_rows
from support.commands import rejoinder
from support.scored import stored_examples, stored_outputs, target


@pytest.fixture
def root(tmp_path):
    stored_examples(root := Root(tmp_path))
    return root


def test_each_score_uses_its_own_references_and_samples(root):
    outputs = stored_outputs(root, "generic", lambda _: "Nobody wants that")
    result = score_system(root, "generic", outputs)
    scores, (none, long) = result.details, read_analysis(result)["by_history"]
    assert scores["rouge_l"] == pytest.approx(100 * 2 / 3)
    assert scores["rouge_l_single"] == pytest.approx(100 / 3)
    assert scores["meteor_single"] == pytest.approx(100 / 3 * (1 - 0.5 / 3**3))
    assert (scores["bleu2_history"], scores["repeated"]) == (0, 100)
    assert "style_accuracy" not in scores
    assert [(group["turns"], group["samples"]) for group in (none, long)] == [("0", 24), ("5+", 12)]
    assert [group["scores"]["bleu2"] for group in (none, long)] == [100, 0]
    assert [row["rouge_l_single"] for row in read_rows(result.data)][:3] == [0, 100, 0]


def test_planned_styles_are_matched_with_the_targets_sentence_by_sentence(root):
    outputs = stored_outputs(root, "multi", lambda _: "no", styles=["claim", "premise"])
    scores = score_system(root, "multi", outputs).details
    assert scores["style_accuracy"] == pytest.approx((50 + 0 + 0) / 3)
    assert scores["commonest_style_accuracy"] == pytest.approx((50 + 100 + 100) / 3)


def test_a_planned_phrase_is_said_only_word_for_word(root):
    planned = ["rent control", "rents", "control", "the rent"]
    outputs = stored_outputs(root, "multi", lambda _: "Rent control.", None, ["claim"], planned)
    assert score_system(root, "multi", outputs).details["phrases_said"] == 50


def test_length_is_taken_out_of_bleu_and_its_penalty_is_reported(root):
    def padded(row):
        return " ".join([*target(row).split(), *["pad"] * 30][: 20 + len(row["thread_id"])])

    long = score_system(root, "generic", stored_outputs(root, "generic", padded)).details
    # Of the first 20 tokens, a thread's three replies have 12 words and 9 pairs right.
    assert long["bleu2_equal_length"] == pytest.approx(100 * (12 / 60 * 9 / 57) ** 0.5)
    assert (long["brevity_penalty"], long["bleu2_single"] < long["bleu2_equal_length"]) == (1, True)
    short = score_system(root, "multi", stored_outputs(root, "multi", lambda _: "so no")).details
    assert short["brevity_penalty"] == pytest.approx(math.exp(1 - 4 / 2))


def test_people_answer_with_another_reply_that_is_then_no_reference(root):
    assert rejoinder("generate", "people", "--root", root.path).status == 0
    outputs = root.current("outputs/people")
    texts = {row["sample_id"]: row["text"] for row in read_rows(outputs.data)}
    assert (texts["t3-0"], texts["t3-1"]) == ("Nobody wants that", "Topic3 is bad So no")
    assert texts["t3-2"] in (texts["t3-0"], texts["t3-1"])  # No other reply has its history.
    by_history = read_analysis(score_system(root, "people", outputs))["by_history"]
    assert by_history[0]["scores"]["rouge_l"] == 0


def test_the_corpus_is_counted(root):
    corpus = describe_corpus(root, root.current("examples"))
    assert corpus["splits"] == {
        "train": {"samples": 4, "contexts": 1, "threads": 1},
        "test": {"samples": 36, "contexts": 24, "threads": 12},
    }
    assert corpus["history_lengths"] == [24, 4, 0, 0, 0, 0, 0, 12]
    assert corpus["averages"] == {
        "post": {"tokens": 8, "sentences": 2, "bank": 2, "selected": 1},
        "target": {"tokens": 152 / 40, "sentences": 52 / 40, "bank": 5, "selected": 3},
    }


def test_the_benchmark_scores_and_tests_what_it_says():
    measured = measure(200, 10)
    assert (measured["outputs"], measured["scores_tested"]) == (200, 16)
    assert measured["references_per_output"] > 2
