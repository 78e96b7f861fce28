from dataclasses import replace

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from rejoinder.models import word_loss
from rejoinder.models.batch import Batch, collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoder import SATURATED
from rejoinder.models.network import new_network
from rejoinder.models.planner.planner import Planner
from rejoinder.models.vocabulary import Vocabulary, VocabularyTable
from rejoinder.text.tokens import UNK
from support.equations import Equations
from support.planners import SIZES, WORDS, random_examples, random_planner


def by_example(losses):
    return torch.stack([losses.words, losses.selection, losses.style], 1)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])  # float32 takes the fused kernels
@pytest.mark.parametrize(("speakers", "bilinear", "layers"), [(1, 1, 2), (0, 0, 2), (1, 0, 1)])
def test_loss_and_gradients_equal_the_equations(speakers, bilinear, layers, dtype, monkeypatch):
    monkeypatch.setitem(word_loss.BLOCK_ROWS, "cpu", 16)  # several blocks, the last one short
    planner = random_planner(1, speakers, dtype, bilinear_selection=bilinear, layers=layers)
    examples = random_examples(6)
    tolerance = (
        {"rtol": 1e-9, "atol": 1e-9} if dtype == torch.float64 else {"rtol": 1e-3, "atol": 1e-4}
    )

    losses = planner(collate(examples))
    plain = torch.stack([torch.stack(Equations(planner, e).losses()) for e in examples])
    assert_close(by_example(losses), plain, **tolerance)

    names, weights = zip(*planner.named_parameters(), strict=True)
    objective = (plain @ plain.new_tensor([1, 0.7, 0.3])).mean()
    expected = dict(zip(names, torch.autograd.grad(objective, weights), strict=True))
    found = dict(
        zip(
            names,
            torch.autograd.grad(losses.objective(selection=0.7, style=0.3), weights),
            strict=True,
        )
    )
    assert all(gradient.abs().sum() > 0 for gradient in expected.values())
    assert_close(found, expected, **tolerance)


def test_an_example_has_the_same_loss_alone_and_in_any_batch():
    planner, examples = random_planner(), random_examples(8)
    alone = torch.cat([by_example(planner(collate([example]))) for example in examples])
    for order in ([0, 1, 2, 3, 4, 5, 6, 7], [7, 2, 4], [5, 5, 0]):
        assert_close(by_example(planner(collate([examples[i] for i in order]))), alone[order])


def test_padding_changes_nothing():
    planner, batch = random_planner(), collate(random_examples(5))
    padded = Batch(
        source=F.pad(batch.source, (0, 40)),
        speakers=F.pad(batch.speakers, (0, 40), value=2),
        bank=F.pad(batch.bank, (0, 2, 0, 3)),
        selections=F.pad(batch.selections, (0, 3, 0, 2)),
        styles=F.pad(batch.styles, (0, 2), value=1),
        sentences=batch.sentences,
        target=F.pad(batch.target, (0, 5)),
        sentence_of=F.pad(batch.sentence_of, (0, 5)),
        keyphrases=batch.keyphrases,
        real=batch.real,
    )
    assert_close(by_example(planner(padded)), by_example(planner(batch)))


def test_speakers_matter_only_to_a_speaker_model():
    (example,) = random_examples(1)
    other = replace(example, speakers=[(speaker + 1) % 3 for speaker in example.speakers])
    for speakers in (True, False):
        first, second = random_planner(speakers=speakers)(collate([example, other])).words
        assert torch.isclose(first, second) != speakers


def test_given_vectors_set_the_width_and_stay_frozen():
    vector = torch.tensor([1.0, 2.0, 3.0])
    unigram = torch.full((WORDS,), 1 / WORDS).log()
    table = VocabularyTable(Vocabulary(tuple(map(str, range(WORDS)))), unigram, {9: vector})
    planner = new_network("planner", SIZES, table, True, {})
    planner(collate(random_examples(3))).objective().backward()
    assert planner.words.weight[9].tolist() == [1, 2, 3]
    assert planner.words.weight.grad is None
    assert planner.speakers.weight.abs().max() < 0.05
    assert planner.speakers.weight.grad.abs().sum() > 0
    learned = new_network("planner", SIZES, replace(table, vectors={}), False, {})
    assert learned.words.weight.requires_grad


def test_the_model_memorises_20_examples_plan_and_words(settings):
    examples = [e for e in random_examples(60, seed=3) if UNK not in e.target][:20]
    assert len(examples) == 20
    torch.manual_seed(0)
    sizes = replace(SIZES, embedding=24, encoder=24, reader=16, output=48)
    planner, batch = Planner(sizes, WORDS, with_speakers=True), collate(examples)
    optimiser = torch.optim.Adam(planner.parameters(), 0.01)
    for _ in range(300):
        optimiser.zero_grad()
        planner(batch).objective().backward()
        torch.nn.utils.clip_grad_norm_(planner.parameters(), 2)
        optimiser.step()

    decoded = search(planner.eval(), batch, replace(settings.search, beam=1, block_trigrams=False))
    for found, example in zip(decoded, examples, strict=True):
        assert found.sentences == [sentence.words[:-1] for sentence in example.sentences]
        assert found.selected == [sentence.selected for sentence in example.sentences]
        assert found.styles == [sentence.style for sentence in example.sentences]
    padding_weights = planner.encoder.layers[0].weight_ih_l0[:, -1]
    assert padding_weights.tolist() == [-SATURATED] * 24 + [SATURATED] * 24 + [0] * 48
