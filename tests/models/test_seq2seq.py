"""The planner's model tests, for each of the 2018 systems."""

from dataclasses import replace
from functools import partial

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import Sentence
from rejoinder.models.folder import Model, load_model, save_model
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import BOS, END, EOS, SPECIAL_TOKENS, START, UNK
from support.equations_2018 import Equations2018, greedy, joined, listed_beam
from support.networks import SIZES, SYSTEMS_2018, fresh_network, phrased_examples, random_network
from support.planners import WORDS

SEARCH = replace(load_settings().search, beam=3, max_sentence_tokens=6)


@pytest.fixture(params=SYSTEMS_2018)
def system(request):
    return load_system(request.param)


def by_example(losses):
    return torch.stack([losses.words, *([losses.keyphrases] if len(losses.totals) > 1 else [])], 1)


def allowed(sentences, length, shortest, tokens, word):
    written, last = [*reversed(tokens), EOS].index(EOS), tokens.count(EOS) + 1 == sentences
    words = [token for token in tokens if token != EOS]
    if word in (EOS, END):
        return written > 0 and (last or len(words) >= shortest if word == END else not last)
    repeats = (*words[-2:], word) in zip(words, words[1:], words[2:], strict=False)
    return word >= len(SPECIAL_TOKENS) and written < length and not repeats


@pytest.mark.parametrize(("dtype", "layers"), [(torch.float64, 2), (torch.float32, 1)])
def test_loss_and_gradients_equal_the_equations(system, dtype, layers, settings):
    network = random_network(system, 1, dtype, layers=layers, keyphrase_weight=0.3)
    examples = phrased_examples(5)
    exact = dtype == torch.float64
    tolerance = {"rtol": 1e-9, "atol": 1e-9} if exact else {"rtol": 1e-3, "atol": 1e-4}

    losses = network(collate(examples))
    plain = torch.stack([torch.stack(Equations2018(network, system, e).losses()) for e in examples])
    assert_close(by_example(losses), plain, **tolerance)

    names, weights = zip(*network.named_parameters(), strict=True)
    shares = plain.new_tensor([1] if system.kind == "seq2seq" else [0.7, 0.3])
    expected, found = (
        dict(zip(names, torch.autograd.grad(objective, weights), strict=True))
        for objective in (
            (plain @ shares).mean(),
            losses.objective(**network.loss_weights(settings.train)),
        )
    )
    assert all(gradient.abs().sum() > 0 for gradient in expected.values())
    assert_close(found, expected, **tolerance)


def test_an_example_has_the_same_loss_alone_and_in_any_batch(system):
    network, examples = random_network(system), phrased_examples(8)
    alone = torch.cat([by_example(network(collate([example]))) for example in examples])
    for order in ([0, 1, 2, 3, 4, 5, 6, 7], [7, 2, 4], [5, 5, 0]):
        assert_close(by_example(network(collate([examples[i] for i in order]))), alone[order])


def test_padding_changes_nothing(system):
    network, batch = random_network(system), collate(phrased_examples(5))
    wider = {"source": 40, "target": 5, "keyphrases": 3}
    padded = replace(batch, **{k: F.pad(getattr(batch, k), (0, n)) for k, n in wider.items()})
    assert_close(by_example(network(padded)), by_example(network(batch)))


@pytest.mark.parametrize(("beam", "way"), [(1, greedy), (3, partial(listed_beam, width=3))])
@torch.no_grad()
def test_beam_1_equals_greedy_and_a_wider_one_a_list_of_hypotheses(system, beam, way):
    network, examples = random_network(system, beam), phrased_examples(4, beam)
    decoded = search(network, collate(examples), replace(SEARCH, beam=beam))
    for found, example in zip(decoded, examples, strict=True):
        plain, phrases = Equations2018(network, system, example), []
        if system.kind != "seq2seq":
            rule = partial(allowed, SIZES.max_keyphrases, SIZES.max_keyphrase_tokens, 1)
            _, phrases = way(plain.phrase_step, START, plain.start, rule)
            assert joined(found.keyphrases) == phrases
        _, step, start = plain.after(phrases)
        rule = partial(
            allowed, SIZES.max_sentences, SEARCH.max_sentence_tokens, SIZES.min_reply_tokens
        )
        assert joined(found.sentences) == way(step, BOS, start, rule)[1]


@pytest.mark.parametrize("oracle", [False, True])
def test_stepwise_decoding_gives_the_teacher_forced_log_probability(system, oracle):
    network, examples = random_network(system), phrased_examples(6)
    decoded = search(network, collate(examples), SEARCH, oracle=oracle)
    forced = [
        replace(
            example,
            sentences=[Sentence([*words, EOS], 0, []) for words in found.sentences],
            keyphrases=example.keyphrases if oracle else joined(found.keyphrases),
        )
        for found, example in zip(decoded, examples, strict=True)
    ]
    expected = [-found.score * len(joined(found.sentences)) for found in decoded]
    assert network(collate(forced)).words.tolist() == pytest.approx(expected)


def test_the_model_memorises_20_examples_keyphrases_and_words(system):
    examples = [
        e
        for e in phrased_examples(300, seed=3)
        if UNK not in e.target + e.keyphrases and max(e.target) < WORDS and len(e.keyphrases) > 1
    ][:20]
    assert len(examples) == 20
    torch.manual_seed(0)
    sizes = {"embedding": 24, "encoder": 24, "decoder": 48, "layers": 1, "min_reply_tokens": 0}
    network = fresh_network(system, **sizes)
    batch, optimiser = collate(examples), torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(300):
        optimiser.zero_grad()
        losses = network(batch)
        if by_example(losses).max() < 0.5:  # every token then has a probability over a half
            break
        losses.objective().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()

    decoded = search(network.eval(), batch, replace(SEARCH, beam=1, block_trigrams=False))
    for found, example in zip(decoded, examples, strict=True):
        assert found.sentences == [sentence.words[:-1] for sentence in example.sentences]
        assert system.kind == "seq2seq" or joined(found.keyphrases) == example.keyphrases


def test_a_saved_model_loads_whole(system, tmp_path):
    network = random_network(system, dtype=torch.float32)
    encoding = network.encoding(Vocabulary(tuple(map(str, range(WORDS)))), system.context, "none")
    save_model(tmp_path, Model(network, encoding), system)
    loaded = load_model(tmp_path, torch.device("cpu"))
    assert (type(loaded.network), loaded.encoding) == (type(network), encoding)
    assert_close(loaded.network.state_dict(), network.state_dict(), rtol=0, atol=0)
