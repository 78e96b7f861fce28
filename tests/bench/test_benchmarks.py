"""That the benchmarks measure what they say. No test depends on a time."""

import json
from dataclasses import replace
from statistics import fmean

import pytest
import torch
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from rejoinder.bench import training
from rejoinder.bench.baseline import UsualPlanner, usual_search
from rejoinder.bench.training import Timing
from rejoinder.bench.workload import random_model, random_rows, useful_operations
from rejoinder.config.load import load_settings
from rejoinder.models.batch import POOL_BATCHES, collate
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
    assert found["samples_per_s"] > 0
    assert found["baseline_samples_per_s"] > 0


def test_bench_train_works_its_figures_out_from_the_timings(settings, monkeypatch):
    """We do the work of 600 average samples in 2 seconds, and the baseline that of 400 in 4."""
    model = random_model(settings)
    rows = random_rows(POOL_BATCHES * settings.train.batch_size, settings)
    batch = collate(model.encoding(list(rows)))
    work = useful_operations(batch, settings.model, len(model.encoding.vocabulary))
    sample = work.double().mean().item()
    timings = {
        training._time_ours: Timing(7, 2.0, 0.5, round(600 * sample), 1.5),
        training._time_baseline: Timing(5, 4.0, 0.0, round(400 * sample), 2.5),
    }
    monkeypatch.setattr(training, "in_new_processes", lambda job, *_: timings[job.func])
    monkeypatch.setattr(training, "matmul_peak", lambda *_: 1500 * sample)
    expected = {
        "steps": 7,
        "baseline_steps": 5,
        "samples_per_s": 300,
        "baseline_samples_per_s": 100,
        "speedup": 3,
        "share_of_peak": 0.2,
        "data_wait_share": 0.25,
        "thesis_epoch_minutes": 34.762,
        "memory_gb": 1.5,
        "baseline_memory_gb": 2.5,
    }
    found = figures("train")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


@pytest.mark.usefixtures("quick_peak")
def test_bench_generate_compares_the_outputs():
    found = figures("generate", "--inputs", 3)
    assert (found["same_outputs"], found["output_tokens"]) == (3, 60)


def test_bench_noun_phrases_counts_a_phrase_only_when_both_ends_are_right(tmp_path):
    """The second sentence's label leaves out the article, which the grammar takes in."""
    file = tmp_path / "labelled.txt"
    file.write_text("the DT B-NP\ncity NN I-NP\nis VBZ O\n\nthe DT O\ncity NN B-NP\nis VBZ O\n")
    found = json.loads(rejoinder("bench", "noun-phrases", file).out)
    assert found == {"tag_accuracy": 1, "precision": 0.5, "recall": 0.5, "f1": 0.5}


def test_bench_article_bodies_names_a_folder_without_references(tmp_path):
    done = rejoinder("bench", "article-bodies", tmp_path)
    assert done.status == 2
    assert "NAME.gold.txt" in done.err
