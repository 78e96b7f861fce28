import json
import os
import re
import shutil
import socket
import subprocess
import sys
from functools import partial

import pytest
import torch

from rejoinder.config.load import flatten, load_settings
from rejoinder.errors import UserError
from rejoinder.models.pretrained.hub import ADAPTERS, model_folder, own_folder, pinned
from rejoinder.models.pretrained.loading import load_pretrained

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PROGRAM = (
    "import sys; from rejoinder.models.pretrained.hub import *; "
    "import rejoinder.progress; rejoinder.progress.LOG_LINE_SECONDS = 0; "
    "print(model_folder('x.model', sys.argv[1]))"
)


def fetched(name, **variables):
    command = [sys.executable, "-c", PROGRAM, name]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def test_every_default_model_is_pinned():
    settings = flatten(load_settings())
    keys = ["realiser.model", "rebuttal.reranker", "stance.model", "stance_training.base"]
    keys += ["stance.screener", "writer.model", "writer.citer", "writer.support"]
    names = [
        settings[key] for key in [*keys, "judges.opposition", "judges.support", "judges.similarity"]
    ]
    bases = [json.loads(file.read_text())["base"] for file in ADAPTERS.glob("*/stance.json")]
    assert len(set(bases)) == 3  # the judge shares no weights with those that systems use
    assert all("@" in pinned(name) or own_folder(name) for name in names + bases)


@pytest.mark.hub
def test_a_cached_model_loads_without_a_call_to_the_hub(tmp_path):
    folder = model_folder("rebuttal.reranker", RERANKER)
    assert folder.name == pinned(RERANKER).partition("@")[2]
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        assert fetched(RERANKER, HF_ENDPOINT=address).stdout.strip() == str(folder)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
    missing = fetched(RERANKER, HF_ENDPOINT=address, HF_HOME=str(tmp_path))
    assert f"x.model: cannot fetch '{RERANKER}'" in missing.stderr


@pytest.mark.hub
def test_a_download_says_its_size_and_how_far_it_is(tmp_path):
    done = fetched(RERANKER, HF_HOME=str(tmp_path))
    assert f"Downloading {RERANKER} (92 MB), once." in done.stderr
    assert re.search(r"in MB: [1-8]\d/92", done.stderr)


@pytest.mark.hub
def test_cut_weights_in_the_cache_have_a_remedy_that_works(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    opening = partial(load_pretrained, "x.model", RERANKER, "", torch.float32)
    weights = model_folder("x.model", RERANKER) / "model.safetensors"
    assert weights.is_relative_to(tmp_path)
    os.truncate(weights, size := weights.stat().st_size // 2)
    with pytest.raises(UserError, match="delete that folder") as refused:
        opening()
    shutil.rmtree(re.search(r"a file in (\S+) is cut", str(refused.value))[1])
    opening()
    assert weights.stat().st_size > size
