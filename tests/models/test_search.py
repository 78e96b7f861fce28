from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import Sentence
from rejoinder.models.planner.content import select
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.models.word_loss import GROUP, likeliest
from rejoinder.text.tokens import BOS, EOS, SPECIAL_TOKENS, UNK
from support.equations import Equations
from support.planners import WORDS, random_examples, random_planner

SEARCH = SearchSettings(
    beam=3, selection="threshold", select_above=0.5, max_sentence_tokens=6, block_trigrams=True
)


def trigrams(words):
    return list(zip(words, words[1:], words[2:], strict=False))


def allowed(tokens, word):
    written = [*reversed(tokens), EOS].index(EOS)
    if word == EOS:
        return written > 0
    if word < len(SPECIAL_TOKENS) or written >= SEARCH.max_sentence_tokens:
        return False
    words = [token for token in tokens if token != EOS]
    return (*words[-2:], word) not in trigrams(words)


def tokens_of(decoded):
    return [token for sentence in decoded.sentences for token in (*sentence, EOS)]


def vocabulary_with(word):
    """As id 10, among numbers."""
    return Vocabulary(tuple(word if at == 10 else str(at) for at in range(WORDS)))


def talkative_planner(seed):
    """Its sentences end at many lengths, so that hypotheses fall out of step."""
    planner = random_planner(seed)
    planner.realiser.project.bias.data[EOS] += 2
    planner.realiser.gate.bias.data += 1
    return planner


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_beam_1_equals_greedy(seed):
    planner, examples = talkative_planner(seed), random_examples(5, seed)
    decoded = search(planner, collate(examples), replace(SEARCH, beam=1))
    for found, example in zip(decoded, examples, strict=True):
        plain = Equations(planner, example)
        plan, state, tokens = plain.plan(0.5), plain.start, []
        while tokens.count(EOS) < len(plan):
            _, s, style = plan[tokens.count(EOS)]
            p, state = plain.word_step([BOS, *tokens][-1], s, style, state)
            tokens.append(max((w for w in range(len(p)) if allowed(tokens, w)), key=p.__getitem__))
        assert tokens_of(found) == tokens
        assert found.selected == [slots for slots, _, _ in plan]
        assert found.styles == [style for _, _, style in plan]


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_the_batched_beam_equals_a_list_of_hypotheses_for_each_input(seed):
    planner, examples = talkative_planner(seed), random_examples(5, seed)
    for found, example in zip(search(planner, collate(examples), SEARCH), examples, strict=True):
        score, tokens = Equations(planner, example).beam_search(SEARCH, allowed)
        assert tokens_of(found) == tokens
        assert found.score == pytest.approx(score)


@pytest.mark.parametrize("seed", range(3))
def test_stepwise_decoding_gives_the_teacher_forced_log_probability(seed):
    planner, examples = talkative_planner(seed), random_examples(6, seed)
    decoded = search(planner, collate(examples), SEARCH)
    forced = []
    for found, example in zip(decoded, examples, strict=True):
        plan = zip(found.sentences, found.styles, found.selected, strict=True)
        sentences = [Sentence([*words, EOS], style, slots) for words, style, slots in plan]
        forced.append(replace(example, sentences=sentences))
    expected = [-found.score * len(tokens_of(found)) for found in decoded]
    assert planner(collate(forced)).words.tolist() == pytest.approx(expected)


def test_a_model_that_wants_to_repeat_unknown_words_says_neither():
    planner = random_planner()
    planner.realiser.gate.bias.data += 20
    planner.realiser.project.bias.data[[UNK, 10]] += 20
    batch, long = collate(random_examples(4)), replace(SEARCH, max_sentence_tokens=12)
    for found in search(planner, batch, long):
        words = [word for sentence in found.sentences for word in sentence]
        assert min(words) >= len(SPECIAL_TOKENS)
        assert len(set(trigrams(words))) == len(trigrams(words)) > 0
    free = search(planner, batch, replace(long, block_trigrams=False))
    assert free[0].sentences[0] == [10] * 12


def test_a_word_outside_the_vocabulary_is_copied():
    planner = random_planner()
    planner.realiser.gate.bias.data -= 20
    example = replace(random_examples(1)[0], source=[WORDS], speakers=[1], unknown=["rare"])
    assert search(planner, collate([example]), SEARCH)[0].sentences[0][0] == WORDS


@pytest.mark.parametrize("rule", ["threshold", "expected"])
@pytest.mark.parametrize(("bias", "sentences"), [(1000, 1), (-1000, 4)])
def test_a_plan_has_from_one_sentence_to_the_limit(bias, sentences, rule):
    planner = random_planner()
    planner.content.state_score.bias.data.fill_(bias)
    decoded = search(
        planner, collate(random_examples(5)), replace(SEARCH, beam=WORDS + 10, selection=rule)
    )
    assert [len(found.sentences) for found in decoded] == [sentences] * 5
    assert decoded[4].selected[0] == ([2, 3, 4, 5] if bias > 0 else [])


def test_the_expected_rule_takes_as_many_phrases_as_the_probabilities_add_up_to():
    probabilities = torch.tensor([[0.3, 0.45, 0.0, 0.4, 0.45], [0.1, 0.1, 0.0, 0.1, 0.1]])
    chosen = select(probabilities, replace(SEARCH, selection="expected"))
    assert chosen.nonzero().tolist() == [[0, 1], [0, 4]]


@pytest.mark.parametrize(
    ("rule", "sentences", "phrases"), [("threshold", 4, 0), ("expected", 2, 1)]
)
def test_a_planner_that_gives_everything_a_chance_of_3_in_10(rule, sentences, phrases):
    """It has ended after two sentences with probability 0.51, and expects 1.2 of 4 phrases."""
    planner = random_planner()
    for layer in ("state_score", "state_query", "history_query"):
        getattr(planner.content, layer).weight.data.zero_()
    planner.content.state_score.bias.data.fill_(torch.tensor(0.3).logit())
    (found,) = search(planner, collate(random_examples(5)[4:]), replace(SEARCH, selection=rule))
    assert list(map(len, found.selected)) == [phrases] * sentences


@pytest.mark.parametrize("count", [1, 5, 40])
def test_the_likeliest_words_are_those_of_topk(count):
    torch.manual_seed(count)
    probabilities = torch.rand(3, 2, 20 * GROUP, dtype=torch.float64)
    probabilities[0, 0, :GROUP] += 1  # all of them in one group
    assert_close(likeliest(probabilities, count), tuple(probabilities.topk(count)))


def test_an_oracle_writes_the_sentences_of_the_targets_own_plan():
    planner, examples = talkative_planner(0), random_examples(6)
    decoded = search(planner, collate(examples), SEARCH, oracle=True)
    for found, example in zip(decoded, examples, strict=True):
        assert found.selected == [sentence.selected for sentence in example.sentences]
        assert found.styles == [sentence.style for sentence in example.sentences]
        written = zip(example.sentences, found.sentences, strict=True)
        forced = replace(example, sentences=[replace(s, words=[*w, EOS]) for s, w in written])
        loss = planner(collate([forced])).words.item()
        assert loss == pytest.approx(-found.score * len(tokens_of(found)))


@pytest.mark.parametrize("length", [1, 2, 4])
def test_a_banned_run_is_never_written_and_changes_nothing_before_it(length):
    planner, batch = random_planner(0), collate(random_examples(1, 0))
    planner.realiser.project.bias.data[EOS] -= 20

    def words(banned):
        (found,) = search(planner, batch, replace(SEARCH, beam=1), banned=banned)
        return [word for sentence in found.sentences for word in sentence]

    run = words([])[:length]
    said = words([run, run * 40])
    assert (len(run), said[: length - 1]) == (length, run[:-1])
    assert all(said[at : at + length] != run for at in range(len(said)))


@pytest.mark.parametrize(("bias", "repeats"), [(0, False), (20, True)])
def test_a_content_word_comes_again_only_if_the_model_is_sure_of_it(bias, repeats):
    planner, batch = random_planner(), collate(random_examples(4))
    planner.realiser.gate.bias.data += 20
    planner.realiser.project.weight.data.zero_()
    planner.realiser.project.bias.data.zero_()[10] = 2 + bias
    rules = replace(SEARCH, beam=1, block_trigrams=False, block_words=True)
    for found in search(planner, batch, rules, words=vocabulary_with("rent")):
        assert {words.count(10) for words in found.sentences} == {6 if repeats else 1}


@pytest.mark.parametrize("blocked", [False, True])
def test_a_quotation_mark_can_be_blocked(blocked):
    planner, batch = random_planner(), collate(random_examples(1))
    planner.realiser.gate.bias.data += 20
    planner.realiser.project.bias.data[10] += 20
    rules = replace(SEARCH, block_quotations=blocked)
    (found,) = search(planner, batch, rules, words=vocabulary_with('"'))
    assert (10 in tokens_of(found)) != blocked


def test_a_planned_sentence_has_at_least_the_tokens_asked_for():
    planner, batch = random_planner(), collate(random_examples(4))
    planner.realiser.gate.bias.data += 20
    planner.realiser.project.bias.data[EOS] += 20
    for asked, expected in ((0, 1), (4, 4)):
        rules = replace(SEARCH, min_sentence_tokens=asked)
        decoded = search(planner, batch, rules, words=vocabulary_with("rent"))
        assert {len(words) for found in decoded for words in found.sentences} == {expected}
