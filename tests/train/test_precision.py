from dataclasses import replace

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from rejoinder.config.systems import load_system
from rejoinder.devices.precision import pick_precision
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.models.batch import collate
from rejoinder.train import precision
from rejoinder.train.engines import SUMS
from rejoinder.train.parts import Part
from rejoinder.train.precision import LossScale
from support.engines import text_engine
from support.networks import phrased_examples, random_network
from support.planners import random_examples, random_planner
from support.realisers import extended_model

STEP = [Part.of(collate(random_examples(6)).tensors, 1.0)]


def engine_at(name, settings):
    settings = replace(settings, train=replace(settings.train, precision=name))
    return text_engine(random_planner(dtype=torch.float32), settings, World(torch.device("cpu")))


@pytest.mark.parametrize("name", ["bf16", "fp16"])
def test_the_loss_tracks_that_of_fp32(name, settings):
    exact, lower = (
        [engine.step(STEP)[SUMS.index("loss")].item() for _ in range(20)]
        for engine in (engine_at("fp32", settings), engine_at(name, settings))
    )
    assert exact[-1] < 0.8 * exact[0]
    assert lower != exact
    assert lower == pytest.approx(exact, rel=0.02)


def test_a_step_that_overflows_in_fp16_is_skipped_and_the_scale_halved(settings):
    engine = engine_at("fp16", settings)
    engine.scale.value = 2.0**30
    before = parameters_to_vector(engine.model.parameters())
    engine.step(STEP)
    assert engine.scale.value == 2.0**29
    assert parameters_to_vector(engine.model.parameters()).equal(before)


@pytest.mark.parametrize(
    ("capability", "usual", "refusing"),
    [((6, 1), "fp32", "fp32"), ((7, 5), "fp16", "fp32"), ((9, 0), "bf16", "bf16")],
    ids=["Titan Xp", "Titan RTX", "H100"],
)
def test_auto_passes_over_a_refused_precision(monkeypatch, capability, usual, refusing):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert pick_precision("auto", torch.device("cuda")) == usual
    assert pick_precision("auto", torch.device("cuda"), ["fp16"]) == refusing


def test_a_t5_realiser_refuses_fp16(settings, tiny_t5):
    model, _ = extended_model("pretrained-realiser", tiny_t5)
    lowered = replace(settings, train=replace(settings.train, precision="fp16"))
    with pytest.raises(UserError, match="overflows in fp16"):
        text_engine(model.network, lowered, World(torch.device("cpu")))


def test_the_scale_doubles_after_a_run_of_good_steps(monkeypatch):
    monkeypatch.setattr(precision, "STEPS_BEFORE_DOUBLING", 2)
    scale, values = LossScale(8), []
    for overflowed in (False, True, False, False, False, False):
        scale.update(overflowed)
        values.append(scale.value)
    assert values == [8, 4, 4, 8, 8, 16]


@pytest.mark.parametrize("name", ["bf16", "fp16"])
def test_the_loss_of_a_2018_system_tracks_that_of_fp32(name, settings):
    def losses(precision):
        network = random_network(load_system("dec-shared-kp"), dtype=torch.float32)
        lowered = replace(settings, train=replace(settings.train, precision=precision))
        engine = text_engine(network, lowered, World(torch.device("cpu")))
        step = [Part.of(collate(phrased_examples(6)).tensors, 1.0)]
        return [engine.step(step)[SUMS.index("loss")].item() for _ in range(5)]

    exact, lower = losses("fp32"), losses(name)
    assert lower != exact
    assert lower == pytest.approx(exact, rel=0.02)
    assert lower[0] - lower[-1] == pytest.approx(exact[0] - exact[-1], rel=0.2)
