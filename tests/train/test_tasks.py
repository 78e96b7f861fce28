"""A task that the package does not know, added by one line and run through the command."""

from itertools import chain

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.devices.world import World
from rejoinder.models.weights import load_weights
from rejoinder.store.root import Root
from rejoinder.tracking.tracker import MODELS_EXPERIMENT, Tracker
from rejoinder.train.checkpoint import read_checkpoint
from rejoinder.train.engines import Engine
from rejoinder.train.tasks import TASKS
from support import tiny_task
from support.commands import rejoinder
from support.tiny_task import POINTS, RATE, TRAINING, Sides
from support.trained import before_step, crash, curves, last_weights, terminate

CPU = torch.device("cpu")
OPTIONS = ["--set=run.device=cpu", "--set=model.dropout=0.2", "--set=run.log_every=2"]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TASKS, "sides", "support.tiny_task")


@pytest.fixture
def untracked(monkeypatch):
    """A new MLflow database takes far longer to make than this task takes to train."""
    monkeypatch.setattr(Sides, "mlflow_run", lambda *_: None)


def trained(root):
    done = rejoinder("train", "sides", "--root", root, *OPTIONS)
    assert done.status == 0, done.err
    result = Root(root).current("models/sides")
    assert done.out == f"{result.data}\n"
    return result


def test_a_new_task_learns_in_an_empty_root_and_is_tracked(tmp_path):
    result = trained(tmp_path / "new")
    assert (result.rows, result.details["steps"]) == (TRAINING, 21)
    assert result.details["best"]["validation_accuracy"] >= 0.9
    client = Tracker(tmp_path / "new").client()
    (run,) = client.search_runs([client.get_experiment_by_name(MODELS_EXPERIMENT).experiment_id])
    assert (run.info.run_name, run.info.status) == ("sides", "FINISHED")
    logged = client.get_metric_history(run.info.run_id, "validation_accuracy")
    assert [metric.step for metric in logged] == [7, 14, 21]


@pytest.mark.usefixtures("untracked")
@pytest.mark.parametrize(("fault", "status", "repeated"), [(crash, 1, 3), (terminate, 143, 0)])
def test_a_new_task_that_is_killed_ends_as_one_that_was_not(
    tmp_path, monkeypatch, fault, status, repeated
):
    whole = trained(tmp_path / "whole")
    taken = before_step(monkeypatch, 10, fault)
    assert rejoinder("train", "sides", "--root", tmp_path / "cut", *OPTIONS).status == status
    resumed = trained(tmp_path / "cut")
    assert len(taken) == 21 + repeated
    assert_close(last_weights(resumed), last_weights(whole), rtol=0, atol=0)
    assert_close(*(load_weights(r.data / "head.safetensors") for r in (resumed, whole)))
    assert curves(resumed) == pytest.approx(curves(whole))


@pytest.mark.usefixtures("untracked")
def test_a_checkpoint_holds_no_frozen_weights(tmp_path):
    saved = read_checkpoint(trained(tmp_path).path / "checkpoint.pt")
    for weights in (saved["weights"], saved["progress"]["best_weights"], saved["optimiser"]):
        assert weights.keys() == {"2.weight", "2.bias"}


@pytest.mark.usefixtures("untracked")
def test_a_checkpoint_that_lacks_a_trained_weight_is_refused(tmp_path):
    result = trained(tmp_path)
    saved = torch.load(path := result.path / "checkpoint.pt")
    del saved["weights"]["2.bias"]
    torch.save(saved, path)
    (result.path / "manifest.json").unlink()
    done = rejoinder("train", "sides", "--root", tmp_path, *OPTIONS)
    assert (done.status, f"{path} does not fit this model, as in '2.bias'" in done.err) == (2, True)


@pytest.mark.usefixtures("untracked")
def test_each_step_takes_the_rates_of_the_schedule(tmp_path, monkeypatch):
    step, rates = Engine.step, []

    def watched(engine, parts):
        rates.append([group["lr"] for group in engine.optimiser.param_groups])
        return step(engine, parts)

    monkeypatch.setattr(Engine, "step", watched)
    tiny_task.train(Root(tmp_path), load_settings("smoke"), World(CPU))
    factors = [1 / 4, 2 / 4, 3 / 4, 1, *(left / 17 for left in range(17, 0, -1))]
    assert_close(rates, [[RATE * factor, RATE / 2 * factor] for factor in factors])


@pytest.mark.parametrize(("fused", "device"), [(True, "meta"), (False, "cpu")])
def test_adams_step_count_is_restored_on_the_device_that_adam_reads_it_from(fused, device):
    """The meta device stands for a GPU, where a fused step refuses a count that is on the CPU."""
    settings, world = load_settings("smoke", None, ["train.precision=fp32"]), World(CPU)
    task = Sides(settings, world)
    saved = Engine(task, settings.engine, world).optimiser_state()
    task.model.to("meta")
    task.optimiser = lambda trained: torch.optim.AdamW(trained, fused=fused)
    engine = Engine(task, settings.engine, World(torch.device("meta")))
    engine.restore_optimiser(saved)
    assert [state["step"].device.type for state in engine.optimiser.state.values()] == [device] * 2


@pytest.mark.parametrize("lengths", [(), range(TRAINING)], ids=["shuffled", "by length"])
def test_ranks_share_each_example_of_an_epoch_once(lengths):
    def numbers(rank, size, start, stop):
        task = Sides(load_settings("smoke", None, ["engine.accumulate=2"]), World(CPU, rank, size))
        task.lengths, known = lengths, POINTS.tolist()
        return [
            sorted(
                known.index(p)
                for part in parts
                if part.share
                for p in part.arrays["points"].tolist()
            )
            for parts in task.batches(start, stop)
        ]

    steps = numbers(0, 1, 0, 14)
    assert sorted(chain(*steps[:7])) == sorted(chain(*steps[7:])) == list(range(TRAINING))
    assert steps[:7] != steps[7:]
    shared = zip(numbers(0, 2, 5, 14), numbers(1, 2, 5, 14), strict=True)
    assert [sorted(first + second) for first, second in shared] == steps[5:]
    assert all(step[-1] - step[0] < 8 for step in steps) == bool(lengths)
