"""The GPU against the CPU, whose results the other tests hold to the equations.

These need no conftest, Spark or MLflow, so that they run on a bare GPU image.
"""

import os
from dataclasses import replace
from unittest.mock import patch

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.devices.world import World, joined
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.train.checkpoint import Progress, read_checkpoint, restore, save_checkpoint
from rejoinder.train.engines import SUMS
from rejoinder.train.loop import new_engine
from rejoinder.train.parts import Part
from support.engines import text_engine
from support.planners import random_examples, random_planner
from support.tiny_task import Sides

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU"),
]

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
BATCH = collate(random_examples(6))
STEP = [Part.of(BATCH.tensors, 1.0)]


def smoke(*assignments):
    return load_settings("smoke", assignments=assignments)


def engine_on(world, settings):
    return text_engine(random_planner(dtype=torch.float32).to(world.device), settings, world)


def loss_curve(engine, steps=20):
    return [engine.step(STEP)[SUMS.index("loss")].item() for _ in range(steps)]


def test_loss_and_gradients():
    found = []
    for device in (CPU, GPU):
        planner = random_planner().to(device).train()  # cuDNN has no backward pass otherwise
        loss = planner(BATCH.to(device)).objective()
        found.append((loss, torch.autograd.grad(loss, list(planner.parameters()))))
    assert_close(*found, check_device=False)


def test_beam_search():
    rules = replace(smoke().search, beam=5, max_sentence_tokens=8)
    expected, found = (
        [reply.sentences for reply in search(random_planner().to(on), BATCH.to(on), rules)]
        for on in (CPU, GPU)
    )
    assert found == expected


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_the_loss_tracks_the_cpu_s(precision):
    found = loss_curve(engine_on(World(GPU), smoke(f"train.precision={precision}")))
    assert found == pytest.approx(loss_curve(engine_on(World(CPU), smoke())), rel=0.03)


@pytest.mark.parametrize("name", ["ddp", "deepspeed"])
def test_an_engine_takes_the_steps_of_a_single_process(name, tmp_path):
    if name == "deepspeed":
        pytest.importorskip("deepspeed")
    with patch.dict(os.environ, LOCAL_RANK="0"), joined(GPU, 0, 1, f"file://{tmp_path}/m") as world:
        found = loss_curve(engine_on(world, smoke(f"engine.name={name}")))
    assert found == pytest.approx(loss_curve(engine_on(World(GPU), smoke())), rel=1e-3)


@pytest.mark.parametrize("name", ["auto", "deepspeed"])
def test_fused_adam_goes_on_from_a_saved_state(name, tmp_path):
    if name == "deepspeed":
        pytest.importorskip("deepspeed")
    settings = smoke(f"engine.name={name}", "engine.zero_stage=1")
    with patch.dict(os.environ, LOCAL_RANK="0"), joined(GPU, 0, 1, f"file://{tmp_path}/m") as world:
        first, second = (new_engine(Sides(settings, world), settings.engine, world) for _ in "ab")
        (parts,) = Sides(settings, world).batches(0, 1)
        first.step(parts)
        second.restore_optimiser(first.optimiser_state())
        second.step(parts)
        assert [state["step"].item() for state in second.optimiser_state().values()] == [2, 2]


@pytest.mark.parametrize("resumed_on", [GPU, CPU], ids=str)
def test_a_checkpoint_goes_on(resumed_on, tmp_path):
    first, second = engine_on(World(GPU), smoke()), engine_on(World(resumed_on), smoke())
    loss_curve(first, 5)
    save_checkpoint(tmp_path / "checkpoint.pt", first, Progress(step=5))
    saved = read_checkpoint(tmp_path / "checkpoint.pt")
    second.model.load_state_dict(saved["weights"])
    assert restore(saved, second).step == 5
    assert loss_curve(second, 5) == pytest.approx(loss_curve(first, 5), rel=5e-3)
