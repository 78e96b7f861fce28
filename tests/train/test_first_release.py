"""What the first release stored still works, and training still gives what it gave.

That release's code made first_release/ from `tiny_root`. The checkpoint is of step 5 of 8, and
holds the frozen embedding too. The model and the curves beside it are those of the finished run.
"""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.systems import load_system
from rejoinder.devices.world import World
from rejoinder.evaluate.scores.topic_relevance import relevance_scores
from rejoinder.models.folder import load_model
from rejoinder.tracking.metrics import read_metrics
from rejoinder.train.tasks.relevance_task import train_relevance
from rejoinder.train.tasks.text_task import TextTask, train_system
from support.tiny_root import tiny_root, tiny_settings
from support.trained import before_step, crash, curves, last_weights

CPU = torch.device("cpu")
STORED = Path(__file__).with_name("first_release")
PLANNER = SimpleNamespace(path=STORED / "060eeb946fce8960")  # named by its fingerprint


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(TextTask, "mlflow_run", lambda *_: None)
    root, vocabulary = tiny_root(tmp_path)
    system = load_system("multi-speaker")
    return lambda: train_system(root, system, vocabulary, tiny_settings(), World(CPU))


def assert_as_released(result):
    assert result.fingerprint == PLANNER.path.name
    assert curves(result) == pytest.approx(curves(PLANNER), rel=1e-4)
    found, expected = (load_model(r.path / "data", CPU) for r in (result, PLANNER))
    assert found.encoding == expected.encoding
    assert_close(found.network.state_dict(), expected.network.state_dict(), rtol=0, atol=1e-5)


def test_its_checkpoint_goes_on(train, tmp_path):
    folder = tmp_path / "models/multi-speaker" / PLANNER.path.name
    folder.mkdir(parents=True)
    shutil.copy(PLANNER.path / "checkpoint.pt", folder)
    result = train()
    assert_as_released(result)
    assert read_metrics(folder)[0] == read_metrics(PLANNER.path)[0]  # its time: it was not redone
    assert last_weights(PLANNER).keys() - last_weights(result).keys() == {"words.weight"}


def test_a_new_run_that_is_resumed_without_its_frozen_weights_gives_its_model(train, monkeypatch):
    before_step(monkeypatch, 6, crash)
    with pytest.raises(OSError, match="power"):
        train()
    assert_as_released(train())


def test_its_relevance_model_scores_as_it_did_and_keeps_its_fingerprint(tmp_path):
    model = SimpleNamespace(data=STORED / "relevance")
    scores = relevance_scores(model, ["buses cost less", "cars"], ["buses cost more", "roads ."])
    assert scores == pytest.approx([0.1799826, 0.1633929], abs=1e-6)
    result = train_relevance(*tiny_root(tmp_path), "easy", tiny_settings())
    assert result.fingerprint == "e2e9b351004b160b"
    assert (result.rows, len(result.details["validation_mrr"])) == (12, 1)
