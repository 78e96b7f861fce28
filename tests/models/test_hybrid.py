from dataclasses import replace

import pytest
import torch

from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.models.batch import collate
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.decoding.search import search
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.models.word_loss import GROUP
from rejoinder.text.tokens import BOS, SEP, SPECIAL_TOKENS
from support.networks import phrased_examples, random_network
from support.planners import WORDS, random_planner

SETTINGS = load_settings()
SEARCH = replace(SETTINGS.search, beam=3, max_sentence_tokens=6)
THE, TAX, LAW, GUN = range(len(SPECIAL_TOKENS), len(SPECIAL_TOKENS) + 4)
TOKENS = (*SPECIAL_TOKENS, "the", "tax", "law", "gun", *(f"word{n}" for n in range(WORDS)))


def rules(**changes):
    return HybridRules.of(replace(SETTINGS.hybrid, **changes), Vocabulary(TOKENS[:WORDS]))


@pytest.fixture(params=["multi", "dec-shared-kp"])
def network(request):
    system = load_system(request.param)
    return random_planner() if system.kind == "planner" else random_network(system)


def replies(network, examples, hybrid):
    return [found.sentences for found in search(network, collate(examples), SEARCH, hybrid)]


def test_the_likeliest_are_kept_and_the_rest_drawn_in_proportion_without_replacement():
    chances = {5: 0.4, 9: 0.3, GROUP + 1: 0.2, 2 * GROUP + 7: 0.1}
    probabilities = torch.zeros(1, 4000, 3 * GROUP)
    probabilities[..., list(chances)] = torch.tensor(list(chances.values()))
    hybrid = rules(likeliest=1, sampled=4).reading(torch.tensor([[TAX]]))
    (taken,), (words,) = hybrid.expand(probabilities)
    assert words[:, 0].eq(5).all()
    assert words[:, :4].sort(1).values.eq(torch.tensor(list(chances))).all()
    assert taken[7].tolist() == pytest.approx([*map(chances.get, words[7, :4].tolist()), 0])
    first = [words[:, 1].eq(word).float().mean().item() for word in chances]
    assert first == pytest.approx([0, 3 / 6, 2 / 6, 1 / 6], abs=0.03)


def test_coverage_counts_each_content_word_of_the_input_once_and_scores_break_ties():
    hybrid = rules().reading(torch.tensor([[THE, TAX, TAX, SEP, LAW]]))
    tokens = torch.tensor([[[BOS, TAX], [BOS, THE]]])
    candidates = torch.tensor([[[TAX, LAW, GUN], [TAX, THE, LAW]]])
    scores = torch.tensor([[[-3, -9, -2], [-4, -1, -torch.inf]]])
    assert hybrid.by_coverage(tokens, candidates, scores).tolist() == [[1, 2, 0, 3, 4, 5]]


def test_every_tenth_step_is_ranked_by_coverage():
    hybrid = rules().reading(torch.tensor([[TAX]]))
    assert [step for step in range(1, 25) if hybrid.reranks(torch.zeros(1, 1, step))] == [10, 20]


def test_without_samples_or_coverage_it_is_the_plain_beam(network):
    examples, plain = phrased_examples(5), rules(likeliest=3, sampled=0, rerank_every=0)
    assert replies(network, examples, plain) == replies(network, examples, None)


def test_the_seed_decides_a_reply_and_its_batch_does_not(network):
    examples, changes = phrased_examples(6), {"likeliest": 1, "sampled": 2, "rerank_every": 2}
    together = replies(network, examples, rules(**changes))
    assert [replies(network, [example], rules(**changes))[0] for example in examples] == together
    assert replies(network, examples, rules(**changes, seed=2)) != together


def test_ranking_by_coverage_says_more_of_the_input(network):
    examples = phrased_examples(8)

    def covered(every):
        found = zip(replies(network, examples, rules(rerank_every=every)), examples, strict=True)
        return sum(len({w for words in reply for w in words} & {*e.source}) for reply, e in found)

    assert covered(1) > covered(0)
