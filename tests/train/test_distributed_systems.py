"""Adam under each engine: the 2018 systems, and a new task. All cases share two processes."""

import signal
from contextlib import suppress
from functools import partial

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.devices.launch import in_new_processes
from rejoinder.devices.world import World
from rejoinder.errors import StoppedError
from rejoinder.models.batch import collate
from rejoinder.train.checkpoint import Progress, read_checkpoint, restore, save_checkpoint
from rejoinder.train.loop import fit
from rejoinder.train.parts import Part
from support.engines import text_engine
from support.networks import SYSTEMS_2018, phrased_examples, random_network
from support.tiny_task import Sides

pytestmark = pytest.mark.distributed

STEPS = 4
ENGINES = {
    "ddp": [],
    **{f"zero-{n}": ["engine.name=deepspeed", f"engine.zero_stage={n}"] for n in range(3)},
}
# A system, the engine that starts it, and the one that goes on from the checkpoint.
CASES = [(name, "ddp", "ddp") for name in SYSTEMS_2018] + [
    ("dec-shared-kp", "zero-0", "zero-1"),
    ("dec-separate-kp", "zero-1", "zero-2"),
    ("seq2seq", "zero-2", "ddp"),
]
HANDOVERS = [("ddp", "zero-1"), ("zero-1", "zero-2"), ("zero-2", "zero-0"), ("zero-0", "ddp")]


def engine_for(name, engine, world, saved=None):
    network = random_network(load_system(name), dtype=torch.float32, learning_rate=0.01)
    if saved:
        network.load_state_dict(saved["weights"])
    return text_engine(network, load_settings("smoke", None, ENGINES[engine]), world)


def take(engine, steps):
    world = engine.world
    for step in steps:
        ours = phrased_examples(6, seed=step)[world.rank :: world.size]
        engine.step([Part.of(collate(ours).tensors, 1 / world.size)])
    return {name: weights.tolist() for name, weights in engine.model.state_dict().items()}


def fit_sides(folder, engine, world, stop_at=None):
    """A task with a schedule, frozen weights and two groups of parameters."""

    def publish(records):
        if records[-1]["step"] == stop_at:
            signal.raise_signal(signal.SIGTERM)

    task = Sides(load_settings("smoke", None, ["model.dropout=0", *ENGINES[engine]]), world)
    with suppress(StoppedError):
        fit(task, folder, publish)
    saved = read_checkpoint(folder / "checkpoint.pt")
    assert saved["progress"]["step"] == (stop_at or task.steps)
    return saved["weights"]


def train_each(path, world):
    results = {}
    for first, second in HANDOVERS:
        fit_sides(path.with_name(first), first, world, stop_at=7)
        weights = fit_sides(path.with_name(first), second, world)
        results[first, second] = {name: tensor.tolist() for name, tensor in weights.items()}
    for name, first, second in CASES:
        take(engine := engine_for(name, first, world), range(STEPS // 2))
        save_checkpoint(path, engine, Progress())
        saved = read_checkpoint(path)
        restore(saved, engine := engine_for(name, second, world, saved))
        results[name, first, second] = take(engine, range(STEPS // 2, STEPS))
    return results


@pytest.fixture(scope="module")
def trained(pytestconfig, tmp_path_factory):
    job = partial(train_each, tmp_path_factory.mktemp("systems") / "checkpoint.pt")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(pytestconfig.rootpath)  # the ranks import this module
        return in_new_processes(job, "cpu", 2)


@pytest.mark.parametrize("engines", HANDOVERS, ids=" ".join)
def test_a_schedule_goes_on_under_another_engine(trained, engines, tmp_path):
    alone = fit_sides(tmp_path, "ddp", World(torch.device("cpu")))
    found = {name: torch.tensor(weights) for name, weights in trained[engines].items()}
    assert_close(found, alone, rtol=0, atol=1e-5)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_two_ranks_that_stop_and_go_on_end_as_one_that_did_not(trained, case):
    alone = take(engine_for(case[0], "ddp", World(torch.device("cpu"))), range(STEPS))
    found, expected = ({k: torch.tensor(v) for k, v in w.items()} for w in (trained[case], alone))
    assert_close(found, expected, rtol=0, atol=1e-4)
