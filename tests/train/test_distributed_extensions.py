"""The planners that go past the thesis, under each engine. All cases share two processes."""

from functools import partial

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.devices.launch import in_new_processes
from rejoinder.devices.world import World
from rejoinder.models.batch import collate
from rejoinder.train.checkpoint import (
    Progress,
    load_trainable,
    read_checkpoint,
    restore,
    save_checkpoint,
)
from rejoinder.train.parts import Part
from support.engines import text_engine
from support.realisers import EXTENDED_PLANNERS, ROWS, extended_model

pytestmark = pytest.mark.distributed

ENGINES = {
    "ddp": [],
    **{f"zero-{n}": ["engine.name=deepspeed", f"engine.zero_stage={n}"] for n in (1, 2)},
}
CASES = [(name, engine) for name in EXTENDED_PLANNERS for engine in ENGINES]


def train(name, engine, realiser, path, world):
    """Two steps, with a checkpoint between them. Returns the loss on every row after that."""
    saved = None
    for _ in range(2):
        model, _ = extended_model(name, realiser)
        if saved:
            load_trainable(model.network, saved["weights"], path)
        running = text_engine(model.network, load_settings("smoke", None, ENGINES[engine]), world)
        if saved:
            restore(saved, running)
        running.step(
            [
                Part.of(
                    collate(model.encoding(ROWS[world.rank :: world.size])).tensors, 1 / world.size
                )
            ]
        )
        save_checkpoint(path, running, Progress())
        saved = read_checkpoint(path)
    return model.network(collate(model.encoding(ROWS))).words.tolist()


def train_each(realiser, path, world):
    return {case: train(*case, realiser, path, world) for case in CASES}


@pytest.fixture(scope="module")
def trained(pytestconfig, tmp_path_factory, tiny_t5):
    job = partial(train_each, tiny_t5, tmp_path_factory.mktemp("extensions") / "checkpoint.pt")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(pytestconfig.rootpath)  # the ranks import this module
        return in_new_processes(job, "cpu", 2)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_two_ranks_end_as_one(trained, case, tiny_t5, tmp_path):
    alone = train(case[0], "ddp", tiny_t5, tmp_path / "checkpoint.pt", World(torch.device("cpu")))
    assert_close(trained[case], alone, rtol=1e-3, atol=0)
