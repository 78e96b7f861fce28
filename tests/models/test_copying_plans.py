"""A realiser that is shown its planned phrases, and can copy them."""

import random
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import Encoding, Sentence
from rejoinder.models.pending import pending_extras
from rejoinder.models.planner.planner import Planner
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import EOS, PAD, SPECIAL_TOKENS
from support.planners import SIZES, WORDS, random_examples, random_planner

COPYING = replace(SIZES, copy_plan=True)
VOCABULARY = Vocabulary((*SPECIAL_TOKENS, *"abcdefgh"))


def planned(example):
    sentences = [(s.words, [example.bank[slot] for slot in s.selected]) for s in example.sentences]
    return replace(example, extras=pending_extras(sentences))


def row(phrase, *sentences):
    bank = [{"passage_id": "1", "tokens": phrase}]
    given = [{"style": "claim", "selected": [0], **sentence} for sentence in sentences]
    return {"post": "a b", "history": [], "bank": bank, "sentences": given}


def test_a_phrase_that_is_broken_off_starts_again_and_the_next_one_follows():
    found = pending_extras([([7, 20, 7, 7, 8, 21, 9, EOS], [[7, 8], [9]]), ([7, EOS], [])])
    assert found == {
        "pending_word": [7, 8, 7, 8, 8, 9, 9, PAD, PAD, PAD],
        "pending_head": [8, 8, 8, 8, 8, 9, 9, PAD, PAD, PAD],
        "pending_said": [0, 1, 0, 1, 1, 0, 0, 0, 0, 0],
    }


def test_a_sentences_own_wording_stands_for_the_phrase_that_it_selects():
    encoding = Encoding(VOCABULARY, COPYING, "history", "none")
    sentences = {"tokens": "c yak", "wording": "c yak"}, {"tokens": "h ox"}
    (example,) = encoding([row("h ox", *sentences)])
    pending = encoding.words(example, example.extras["pending_word"])
    assert pending == ["c", "yak", "<pad>", "h", "ox", "<pad>"]
    assert encoding.words(example, example.target) == ["c", "yak", "<eos>", "h", "ox", "<eos>"]


@pytest.mark.parametrize("rule", ["threshold", "likeliest"])
def test_stepwise_decoding_gives_the_teacher_forced_log_probability(settings, rule):
    planner, examples = random_planner(1, copy_plan=True), random_examples(10)
    rules = replace(settings.search, selection=rule, max_sentence_tokens=8)
    decoded, forced = search(planner, collate(examples), rules), []
    for found, example in zip(decoded, examples, strict=True):
        plan = zip(found.sentences, found.styles, found.selected, strict=True)
        sentences = [Sentence([*words, EOS], style, slots) for words, style, slots in plan]
        forced.append(planned(replace(example, sentences=sentences)))
    assert any(any(example.extras["pending_said"]) for example in forced)
    expected = [-d.score * len(e.target) for d, e in zip(decoded, forced, strict=True)]
    assert planner(collate(forced)).words.tolist() == pytest.approx(expected)


def test_the_gradient_is_the_slope_of_the_loss():
    planner = random_planner(copy_plan=True)
    batch = collate([*map(planned, random_examples(10))])
    for weight in (planner.realiser.plan_gate.bias, planner.realiser.gate.bias):
        (gradient,) = torch.autograd.grad(planner(batch).word_total, weight)
        losses = []
        for step in (1e-6, -2e-6):
            weight.data += step
            losses.append(planner(batch).words.sum())
        assert_close(gradient[0], (losses[0] - losses[1]) / 2e-6, rtol=1e-4, atol=1e-6)


def test_it_learns_to_say_a_phrase_whose_words_it_has_never_seen(settings):
    rng, encoding = random.Random(0), Encoding(VOCABULARY, COPYING, "history", "none")
    phrases = [" ".join(f"w{word}" for word in rng.sample(range(99), 1 + n % 3)) for n in range(12)]
    batch = collate(encoding([row(phrase, {"tokens": f"c {phrase} d"}) for phrase in phrases]))
    torch.manual_seed(0)
    planner = Planner(replace(COPYING, layers=1), len(VOCABULARY), with_speakers=False)
    optimiser = torch.optim.Adam(planner.parameters(), 0.05)
    for _ in range(60):
        optimiser.zero_grad()
        planner(batch).objective().backward()
        optimiser.step()
    (example,) = encoding([row("yak ox")])
    (found,) = search(planner.eval(), collate([example]), replace(settings.search, beam=1))
    assert encoding.text(example, found.sentences[0]).startswith("C yak ox")


def test_the_likeliest_rule_gives_each_sentence_a_new_phrase_while_any_is_left(settings):
    planner = random_planner()
    planner.content.state_score.bias.data.fill_(-10)
    batch = collate([replace(random_examples(1)[0], bank=[[WORDS - 1]] * 5)])
    (found,) = search(planner, batch, replace(settings.search, selection="likeliest"))
    assert (sorted(found.selected[:3]), found.selected[3]) == ([[2], [3], [4]], [])
