import math
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.inputs import DEMO
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.models.folder import load_model
from rejoinder.store.root import Root
from rejoinder.tracking.metrics import read_metrics
from rejoinder.tracking.tracker import Tracker
from rejoinder.train.engines import Engine
from rejoinder.train.tasks.text_task import TextObjective
from rejoinder.train.zero import DeepSpeedEngine
from support.commands import rejoinder
from support.planners import random_planner
from support.trained import before_step, crash, curves, last_weights, runs, terminate

SHORT = ["--set", "train.max_steps=14", "--set", "train.validate_every=4"]


def trained(root, *options):
    done = rejoinder("train", "multi", "--root", root, *options)
    assert done.status == 0, done.err
    return Root(root).current("models/multi")


@pytest.fixture(scope="module")
def uninterrupted(demo_root, tmp_path_factory):
    return trained(shutil.copytree(demo_root, tmp_path_factory.mktemp("whole") / "root"), *SHORT)


@pytest.mark.parametrize(
    ("fault", "step", "status", "repeated", "state"),
    [
        (crash, 10, 1, 2, "FAILED"),
        (terminate, 9, 143, 0, "KILLED"),
        (terminate, 8, 143, 0, "KILLED"),  # which cuts a validation short
    ],
)
def test_a_run_that_is_cut_short_ends_as_one_that_was_not(
    uninterrupted, root_copy, monkeypatch, fault, step, status, repeated, state
):
    client, earlier = Tracker(root_copy).client(), {run.info.run_id for run in runs(root_copy)}
    taken = before_step(monkeypatch, step, fault)
    assert rejoinder("train", "multi", "--root", root_copy, *SHORT).status == status
    (run,) = [run for run in runs(root_copy) if run.info.run_id not in earlier]
    assert run.info.status == state

    resumed = trained(root_copy, *SHORT)
    assert len(taken) == 14 + repeated
    assert last_weights(resumed).keys() == last_weights(uninterrupted).keys()
    assert_close(last_weights(resumed), last_weights(uninterrupted), rtol=0, atol=0)
    assert curves(resumed) == pytest.approx(curves(uninterrupted))
    assert len(runs(root_copy)) == len(earlier) + 1
    assert client.get_run(run.info.run_id).info.status == "FINISHED"
    logged = client.get_metric_history(run.info.run_id, "validation_bleu2")
    assert [metric.step for metric in logged] == [4, 8, 12, 14]


def test_a_checkpoint_is_written_by_the_clock_too(root_copy, monkeypatch):
    taken = before_step(monkeypatch, 3, crash)
    options = [*SHORT, "--set", "engine.checkpoint_minutes=0"]
    assert rejoinder("train", "multi", "--root", root_copy, *options).status == 1
    trained(root_copy, *SHORT)
    assert len(taken) == 14 + 1


def poison_weights(engine):
    engine.model.realiser.gate.bias.data.fill_(math.nan)


def poison_gradient(engine):
    engine.model.realiser.gate.bias.register_hook(lambda gradient: gradient * math.nan)


@pytest.mark.parametrize(
    ("poison", "step", "message"),
    [(poison_weights, 6, "loss is nan"), (poison_gradient, 8, "weights are not finite")],
)
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(
    uninterrupted, root_copy, monkeypatch, poison, step, message
):
    before_step(monkeypatch, step, poison)
    done = rejoinder("train", "multi", "--root", root_copy, *SHORT)
    assert done.status == 2
    assert f"{message} by step 8. The checkpoint of step 4 is kept" in done.err
    assert_close(last_weights(trained(root_copy, *SHORT)), last_weights(uninterrupted))


def test_a_damaged_checkpoint_is_named(root_copy, monkeypatch):
    before_step(monkeypatch, 5, crash)
    rejoinder("train", "multi", "--root", root_copy, *SHORT)
    path = max(root_copy.glob("models/multi/*/checkpoint.pt"), key=lambda p: p.stat().st_mtime)
    path.write_bytes(path.read_bytes()[:1000])
    done = rejoinder("train", "multi", "--root", root_copy, *SHORT)
    assert (done.status, f"{path} is damaged" in done.err) == (2, True)


def test_an_mlflow_server_that_is_away_does_not_end_training(root_copy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"services.mlflow_url=http://127.0.0.1:{closed.getsockname()[1]}"
        done = rejoinder("train", "multi", "--root", root_copy, *SHORT, "--set", url)
    assert done.status == 0, done.err
    assert 1 <= done.err.count("Not logged to MLflow") <= 2


def test_more_passes_than_examples_are_refused(root_copy):
    done = rejoinder("train", "multi", "--root", root_copy, *SHORT, "--set", "engine.accumulate=9")
    assert (done.status, "8 cannot be divided" in done.err) == (2, True)


def test_the_best_checkpoint_by_bleu_is_kept_not_the_last(root_copy, monkeypatch):
    scores, biases = iter([1.0, 3.0, 2.0, 0.0]), []

    def validate(model, *_):
        biases.append(model.network.realiser.gate.bias.item())
        return {"bleu2": next(scores), "perplexity": 1.0}

    monkeypatch.setattr("rejoinder.train.tasks.text_task.validate", validate)
    result = trained(root_copy, *SHORT)
    assert result.details["best"]["step"] == 8
    assert (
        load_model(result.data, "cpu").network.realiser.gate.bias.item() == biases[1] != biases[3]
    )


@pytest.mark.parametrize("span", [0, 2])
def test_the_model_is_an_average_that_training_does_not_go_on_from(
    uninterrupted, root_copy, monkeypatch, span
):
    step, biases = Engine.step, []

    def watched(engine, parts):
        sums = step(engine, parts)
        biases.append(engine.model.realiser.gate.bias.item())
        return sums

    monkeypatch.setattr(Engine, "step", watched)
    result = trained(root_copy, "--set=train.max_steps=14", f"--set=train.average_steps={span}")
    expected = biases[0]
    for number, bias in enumerate(biases, start=1):
        expected += (bias - expected) / min(span or 1, 1 + number / 10)
    exported = load_model(result.data, "cpu").network.realiser.gate.bias.item()
    assert exported == pytest.approx(expected, rel=1e-5)
    assert_close(last_weights(result), last_weights(uninterrupted), rtol=0, atol=0)


def test_given_vectors_set_the_width_and_stay_frozen_unless_they_are_tuned(root_copy, tmp_path):
    (tmp_path / "vectors.txt").write_text("the 1 2 3\ngovernment 4 5 6\n")
    inputs = ["--debates", DEMO / "debates", "--news", DEMO / "news.jsonl", "--preset", "smoke"]
    inputs += ["--abstracts", DEMO / "abstracts.jsonl", "--vectors", tmp_path / "vectors.txt"]
    assert "The vectors cover 0.1%" in rejoinder("prepare", "--root", root_copy, *inputs).err
    for tuned in (False, True):
        chosen = ["--set=train.max_steps=3", f"--set=train.tune_vectors={tuned}"]
        model = load_model(trained(root_copy, *chosen).data, "cpu")
        vector = model.network.words.weight[model.encoding.vocabulary.tokens.index("the")]
        assert (len(vector), vector.tolist() != [1, 2, 3]) == (3, tuned)


@pytest.fixture
def bare_python():
    """Python with every dependency hidden that a bare GPU image lacks."""
    hidden = ["pyspark", "mlflow", "numba", "textblob", "sentencex", "Stemmer", "rouge_score"]
    hidden += ["markdown_it", "pyzstd", "pandas", "boto3", "deepspeed"]
    code = f"""
import importlib.machinery as finders
find = finders.PathFinder.find_spec
finders.PathFinder.find_spec = lambda name, *rest: None if name in {hidden} else find(name, *rest)
from rejoinder.cli.main import main
main()
"""
    return [sys.executable, "-c", code]


def test_training_needs_no_spark_and_no_mlflow(root_copy, bare_python):
    arguments = ["train", "multi", "--root", root_copy, "--set", "train.max_steps=2"]
    done = subprocess.run([*bare_python, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert read_metrics(Root(root_copy).current("models/multi").path)[-1]["step"] == 2


def test_a_missing_deepspeed_is_named(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "deepspeed", None)
    with pytest.raises(UserError, match=r"pip install '.\[deepspeed\]'"):
        DeepSpeedEngine(
            TextObjective(random_planner(), settings), settings.engine, World(torch.device("cpu"))
        )
