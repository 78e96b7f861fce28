import json

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.systems import load_system
from rejoinder.errors import UserError
from rejoinder.models.encoding import Encoding
from rejoinder.models.folder import Model, load_model, save_model
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.models.weights import load_weights, save_weights
from support.planners import WORDS, random_planner

CPU = torch.device("cpu")


@pytest.fixture
def model(tmp_path):
    planner = random_planner(dtype=torch.float32)
    vocabulary = Vocabulary(tuple(f"wörd{number}" for number in range(WORDS)))
    model = Model(planner, Encoding(vocabulary, planner.settings, "history", "learned"))
    save_model(tmp_path, model, load_system("multi-speaker"))
    return model


def test_a_saved_model_loads_whole(model, tmp_path):
    loaded = load_model(tmp_path, CPU)
    assert loaded.encoding == model.encoding
    assert_close(loaded.network.state_dict(), model.network.state_dict(), rtol=0, atol=0)


def test_weights_that_share_a_buffer_or_are_transposed_are_saved(tmp_path):
    flat = torch.arange(12.0)
    weights = {"all": flat, "part": flat[2:8].view(2, 3).T, "scalar": flat[5]}
    save_weights(tmp_path / "weights", weights)
    assert_close(load_weights(tmp_path / "weights"), weights, rtol=0, atol=0)


@pytest.mark.parametrize("kept", [0, 20, -40])
def test_cut_weights_are_named(model, tmp_path, kept):
    path = tmp_path / "weights.safetensors"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"damaged: weights\.safetensors"):
        load_model(tmp_path, CPU)


def test_a_later_format_is_refused(model, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(UserError, match="format version 99"):
        load_model(tmp_path, CPU)


def test_a_folder_from_before_networks_had_options_loads(model, tmp_path):
    path = tmp_path / "model.json"
    described = json.loads(path.read_text())
    del described["options"]
    path.write_text(json.dumps(described))
    assert load_model(tmp_path, CPU).encoding == model.encoding


@pytest.mark.parametrize("kind", ["transformer", "batch", "../planner"])
def test_an_unknown_kind_is_named(model, tmp_path, kind):
    path = tmp_path / "model.json"
    path.write_text(path.read_text().replace('"planner"', f'"{kind}"'))
    with pytest.raises(UserError, match=f"no network of the kind '{kind}'"):
        load_model(tmp_path, CPU)
