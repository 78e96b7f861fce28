"""On invented debates, in which each thread has one of a few topics."""

import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from rejoinder.config.load import load_settings
from rejoinder.errors import UserError
from rejoinder.evaluate.ranking import ranking_scores
from rejoinder.evaluate.scores.topic_relevance import relevance_scores
from rejoinder.models.relevance_model import Lexicon, Relevance, load_relevance, questions
from rejoinder.store.documents import read_document
from rejoinder.store.root import Outcome, Recipe, Root
from rejoinder.store.schemas import EXAMPLES, SPLITS, VOCABULARY
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally
from rejoinder.train.tasks.relevance_pairs import Pairs, candidates, read_pairs
from rejoinder.train.tasks.relevance_task import train_relevance

TOPICS = 12
# Posts and replies share no word, so only the projections can tell what belongs together.
POST_WORDS = [[f"post{topic}x{n}" for n in range(6)] for topic in range(TOPICS)]
REPLY_WORDS = [[f"reply{topic}x{n}" for n in range(6)] for topic in range(TOPICS)]
SMALL = ["min_tokens=3", "max_tokens=5", "projection=32", "embedding=16", "batch_size=8"]


def settings_with(*changes):
    return load_settings(assignments=[f"relevance.{change}" for change in (*SMALL, *changes)])


def prepared(folder, vectors=True):
    root, draw, tally = Root(folder), random.Random(0), Tally()

    def rows(split):
        for thread in range(TOPICS * (4 if split == "train" else 1)):
            post = " ".join(draw.sample(POST_WORDS[thread % TOPICS], 5))
            for length in (2, 3, 4, 5, 6):
                reply = " ".join(draw.sample(REPLY_WORDS[thread % TOPICS], length))
                yield {"thread_id": str(thread), "post": post, "sentences": [{"tokens": reply}]}

    def examples(path):
        for split in SPLITS:
            size = write_rows(path / "data" / split, rows(split), EXAMPLES)
            tally.counted[f"{split}_examples"] = size
        return Outcome(tally.counted.total(), tally, {})

    def vocabulary(path):
        words = (word for topic in POST_WORDS + REPLY_WORDS for word in topic)
        table = [{"id": n, "token": word, "target_count": 1} for n, word in enumerate(words)]
        for row in table if vectors else ():
            row["vector"] = [draw.gauss(n == row["id"] // 6, 0.1) for n in range(2 * TOPICS)]
        return Outcome(write_rows(path / "data", table, VOCABULARY), Tally(), {})

    made = root.build(Recipe("examples", 1, {}), examples)
    return root, root.build(Recipe("vocabulary", 1, {}, [made]), vocabulary)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_relevance(*prepared(tmp_path_factory.mktemp("root")), "easy", settings_with())


@pytest.mark.parametrize(
    ("form", "vectors"), [("supplement", True), ("extended", True), ("extended", False)]
)
def test_the_model_learns_the_topics_and_needs_the_right_post(tmp_path, form, vectors):
    result = train_relevance(*prepared(tmp_path, vectors), "easy", settings_with(f"form={form}"))
    tested = result.details["test"]["easy"]
    assert tested["model"]["mrr"] > 95
    assert tested["wrong_post"]["mrr"] < 60
    assert tested["random"]["mrr"] < 60


def test_hard_negatives_of_the_same_topic_teach_nothing_about_topics(tmp_path):
    result = train_relevance(*prepared(tmp_path), "hard", settings_with())
    assert result.stage == "relevance/hard"
    assert result.details["test"]["easy"]["model"]["mrr"] < 80


def test_a_seed_gives_one_model(trained, tmp_path):
    again = train_relevance(*prepared(tmp_path), "easy", settings_with())
    weights = [(result.data / "weights.safetensors").read_bytes() for result in (trained, again)]
    assert weights[0] == weights[1]


def test_the_folder_is_safetensors_with_a_format_version(trained):
    assert load_file(trained.data / "weights.safetensors")["vectors"].shape == (144, 24)
    assert read_document(trained.data / "model.json")["kind"] == "relevance"


def test_a_score_depends_on_its_own_pair_alone(trained):
    post, other = " ".join(POST_WORDS[0]), " ".join(POST_WORDS[1])
    reply = " ".join(REPLY_WORDS[0])
    posts, replies = [post, other, post, post, ""], [reply, reply, "", "unheard of", reply]
    scores = relevance_scores(trained, posts, replies)
    assert scores[0] > 0.5 > scores[1] > scores[2] == 0
    alone = [relevance_scores(trained, [p], [r])[0] for p, r in zip(posts, replies, strict=True)]
    assert scores == pytest.approx(alone, abs=1e-5)
    assert relevance_scores(trained, [], []).shape == (0,)


@pytest.mark.parametrize("form", ["supplement", "extended"])
def test_the_logit_is_the_documented_equation(form):
    torch.manual_seed(0)
    vectors = torch.randn(3, 4)
    lexicon = Lexicon(["the", "taxes", "roads"], vectors, {"tax": 2.0, "road": 3.0})
    model = Relevance(lexicon, settings_with(f"form={form}").relevance)
    model.overlap.data.fill_(0.02)
    asked = questions(lexicon, ["the taxes taxes roads"], ["the taxes bridges"], [0], [[0]])

    def project(layers, mean):
        return layers[3](layers[1](mean).tanh() if form == "extended" else layers[1](mean))

    post = project(model.post, vectors[[0, 1, 1, 2]].mean(0))
    expected = post @ project(model.reply, vectors[:2].mean(0)) / 32**0.5 + model.bias
    taxes = 2 * (1 + math.log(2))
    cosine = taxes * 2 / (math.hypot(taxes, 3) * math.hypot(2, 3))
    expected = expected.item() + (2 * cosine if form == "extended" else 0)
    assert model.logits(asked).item() == pytest.approx(expected, abs=1e-5)


def test_mrr_and_precision_count_a_tie_and_a_nan_as_losses():
    logits = torch.tensor([[3, 1, 2], [2, 3, 1], [1, 1, 1], [math.nan, 0, 0]])
    assert ranking_scores(logits) == pytest.approx(
        {"mrr": 100 * (1 + 1 / 2 + 1 / 3 + 1 / 3) / 4, "p_at_1": 25}
    )


@pytest.mark.parametrize(("negatives", "sign"), [("easy", 1), ("hard", -1)])
def test_negatives_are_the_extremes_by_jaccard_among_other_posts(negatives, sign):
    draw = random.Random(1)
    replies = [" ".join(draw.choices("abcdefghijkl", k=draw.randint(1, 15))) for _ in range(40)]
    pairs = Pairs(["post"] * 8, replies, np.arange(40) % 8)
    chosen = candidates(pairs, negatives, settings_with().relevance, np.random.default_rng(0))
    words = [set(reply.split()) for reply in replies]
    for reply, (first, *rest) in enumerate(chosen):
        own = words[reply]
        others = {n: sign * len(own & w) / len(own | w) for n, w in enumerate(words)}
        others = {n: similarity for n, similarity in others.items() if n % 8 != reply % 8}
        assert first == reply
        assert len(set(rest)) == 5
        assert [others[n] for n in rest] == sorted(others.values())[:5]


def test_targets_left_out_are_counted_and_too_few_are_an_error(tmp_path):
    root, _ = prepared(tmp_path)
    settings, tally = settings_with("max_pairs=30").relevance, Tally()
    pairs = read_pairs(root.current("examples"), "test", settings, tally)
    assert {len(reply.split()) for reply in pairs.replies} == {3, 4, 5}
    assert tally.dropped == {"target_length": 24, "past_max_pairs": 6}
    with pytest.raises(UserError, match="50 to 5 tokens, and the test split has 0"):
        read_pairs(root.current("examples"), "test", replace(settings, min_tokens=50), tally)


def test_a_pool_too_small_for_its_negatives_is_refused(tmp_path):
    with pytest.raises(UserError, match="pool must be at least"):
        train_relevance(*prepared(tmp_path), "easy", settings_with("pool=4"))


def test_a_model_that_lacks_a_field_is_named(trained, tmp_path):
    folder = shutil.copytree(trained.data, tmp_path / "model")
    (folder / "model.json").write_text('{"format_version": 1, "settings": {}}')
    with pytest.raises(UserError, match="incomplete or damaged"):
        load_relevance(folder)


def test_the_thesis_preset_takes_the_supplements_model():
    published = load_settings("thesis").relevance
    assert (published.form, published.embedding) == ("supplement", 300)
