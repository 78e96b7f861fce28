"""The 2018 systems, and so Adam, under each engine. All cases share two processes."""

from functools import partial

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.devices.launch import in_new_processes
from rejoinder.devices.world import World
from rejoinder.models.batch import collate
from rejoinder.train.checkpoint import Progress, read_checkpoint, restore, save_checkpoint
from rejoinder.train.parts import Part
from support.engines import text_engine
from support.networks import SYSTEMS_2018, phrased_examples, random_network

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


def train_each(path, world):
    results = {}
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
        patch.syspath_prepend(pytestconfig.rootpath)  # the members import this module
        return in_new_processes(job, "cpu", 2)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_two_members_that_stop_and_go_on_end_as_one_that_did_not(trained, case):
    alone = take(engine_for(case[0], "ddp", World(torch.device("cpu"))), range(STEPS))
    found, expected = ({k: torch.tensor(v) for k, v in w.items()} for w in (trained[case], alone))
    assert_close(found, expected, rtol=0, atol=1e-4)
