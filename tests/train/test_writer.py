import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.devices.world import World
from rejoinder.models.language.opening import open_language_model
from rejoinder.models.pretrained.hub import model_folder
from rejoinder.models.weights import load_weights
from rejoinder.store.root import Root
from rejoinder.store.tally import Tally
from rejoinder.train.tasks.writer_task import UNSCORED, WriterTask
from support.commands import rejoinder, show, spawned
from support.writers import SMALL_MODEL

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    """Settings for a few steps on the first two layers of a real chat model."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source, base = model_folder("base", SMALL_MODEL), tmp_path_factory.mktemp("base")
    AutoModelForCausalLM.from_pretrained(source, num_hidden_layers=2).save_pretrained(base)
    AutoTokenizer.from_pretrained(source).save_pretrained(base)
    own = [f"base={base}", "max_examples=6", "validation_examples=2", "batch_size=2"]
    own += ["validate_every=1", "learning_rate=0.003"]
    return [f"writer_training.{setting}" for setting in own]


def test_only_the_replys_own_cased_text_is_learnt(demo_root, chosen):
    from transformers import AutoTokenizer

    settings, samples = load_settings(assignments=chosen), Root(demo_root).current("samples")
    task = WriterTask(samples, settings, World(torch.device("cpu")), Tally())
    (labels,) = task.collate([0])["labels"]
    tokenizer = AutoTokenizer.from_pretrained(settings.writer_training.base)
    learnt = tokenizer.decode(labels[labels != UNSCORED], skip_special_tokens=True).split()
    assert learnt in [
        r["target"].split() for r in show("samples", demo_root) if r["split"] == "train"
    ]


def test_it_learns_and_its_folder_can_be_the_writers_model(root_copy, chosen):
    done = rejoinder("train", "writer", "--root", root_copy, *(f"--set={s}" for s in chosen))
    assert done.status == 0, done.err
    assert Root(root_copy).current("models/writer").details["best"]["step"] == 3
    settings = replace(load_settings().writer, model=done.out.strip(), quantised=False)
    chat = [{"role": "user", "content": "Zoos should close."}]
    assert open_language_model(settings, "cpu").answer(chat, 3, lambda _: False)


@pytest.mark.distributed
def test_ddp_and_deepspeed_give_the_same_model(demo_root, chosen, tmp_path):
    weights = []
    for engine in ("ddp", "deepspeed"):
        root = shutil.copytree(demo_root, tmp_path / engine)
        options = [f"--set={s}" for s in (*chosen, f"engine.name={engine}", "run.device=cpu")]
        done = spawned("train", "writer", "--root", root, "--devices", 2, *options)
        assert done.status == 0, done.err
        weights.append(load_weights(Path(done.out.split()[-1]) / "model.safetensors"))
    assert_close(*weights, atol=2e-3, rtol=0)
