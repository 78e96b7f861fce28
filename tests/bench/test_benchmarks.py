"""That the benchmarks measure what they say. No test depends on a time."""

import json
from dataclasses import replace
from statistics import fmean

import pytest
import torch
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from rejoinder.bench.baseline import UsualPlanner, usual_search
from rejoinder.bench.workload import random_model, random_rows, useful_operations
from rejoinder.config.load import load_settings
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.text.tokens import EOS
from support.commands import rejoinder
from support.planners import WORDS, random_examples, random_planner


def test_the_baseline_has_our_loss_and_gradients():
    ours, batch = random_planner(), collate(random_examples(6))
    usual = UsualPlanner(ours.settings, WORDS, with_speakers=True).double()
    usual.load_state_dict(ours.state_dict())
    losses = [planner(batch).objective() for planner in (ours, usual)]
    assert_close(*losses)
    sum(losses).backward()
    assert_close(*([p.grad for p in planner.parameters()] for planner in (ours, usual)))


@pytest.mark.parametrize("seed", range(3))
def test_the_baseline_beam_has_our_outputs(seed, settings):
    planner, examples = random_planner(seed), random_examples(5, seed)
    planner.realiser.project.bias.data[EOS] += 2
    rules = replace(settings.search, max_sentence_tokens=6)
    for example, found in zip(examples, search(planner, collate(examples), rules), strict=True):
        tokens = [token for sentence in found.sentences for token in (*sentence, EOS)]
        assert usual_search(planner, example, rules) == tokens


def test_useful_operations_are_those_that_torch_counts_where_nothing_is_padded(settings):
    """Unfused, an LSTM's products are ones that the counter knows."""
    model = random_model(settings)
    batch = collate(model.encoding([next(random_rows(9, settings))]))
    with (
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False) as counter,
    ):
        random_model(settings, UsualPlanner).network(batch).objective().backward()
    claimed = useful_operations(batch, settings.model, len(model.encoding.vocabulary)).item()
    assert 0.99 * counter.get_total_flops() < claimed <= counter.get_total_flops()


def test_the_workload_has_the_thesis_s_sizes():
    settings = load_settings("thesis")
    model = random_model(settings)
    examples = model.encoding(list(random_rows(500, settings)))
    assert fmean(len(example.source) for example in examples) == pytest.approx(250, abs=1)
    assert fmean(len(example.target) for example in examples) == pytest.approx(60, abs=1)
    trained = sum(p.numel() for p in model.network.parameters() if p.requires_grad)
    assert trained == pytest.approx(38e6, rel=0.05)


def figures(*arguments):
    done = rejoinder("bench", *arguments, "--preset", "smoke", "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.fixture
def quick_peak(monkeypatch):
    monkeypatch.setattr("rejoinder.bench.machine.SECONDS_EACH", 0.001)


@pytest.mark.usefixtures("quick_peak")
def test_bench_train_reports_both_paths():
    found = figures("train", "--seconds", 0)
    assert found["steps"] == found["baseline_steps"] == 1
    assert found["speedup"] == found["samples_per_s"] / found["baseline_samples_per_s"]
    assert found["share_of_peak"] == pytest.approx(found["useful_gflops"] / found["peak_gflops"])


@pytest.mark.usefixtures("quick_peak")
def test_bench_generate_compares_the_outputs():
    found = figures("generate", "--inputs", 3)
    assert (found["same_outputs"], found["output_tokens"]) == (3, 60)
