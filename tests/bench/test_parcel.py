import os
import shutil
import subprocess
from zipfile import ZipFile

import pytest
import torch

from parcel import pack, results, unpack
from rejoinder.models.folder import load_model
from rejoinder.store.root import Root
from rejoinder.store.schemas import SPLITS
from rejoinder.store.tables import read_rows
from support.commands import rejoinder


@pytest.mark.parametrize("system", ["single", "multi-speaker"])
def test_a_model_reads_the_same_from_a_parcel(demo_root, tmp_path, system):
    pack(demo_root, tmp_path / "parcel")
    unpack(tmp_path / "parcel", tmp_path / "root")
    encoding = load_model(
        Root(demo_root).current(f"models/{system}").data, torch.device("cpu")
    ).encoding
    for split in SPLITS:
        found, expected = (
            encoding(list(read_rows(Root(root).current("examples").data / split)))
            for root in (tmp_path / "root", demo_root)
        )
        assert found == expected != []


def test_the_results_evaluate_without_their_weights(demo_root, root_copy):
    (root_copy.parent / "tests.txt").touch()
    results(root_copy.parent, archive := root_copy.parent / "results.zip")
    for made in ("models", "outputs", "scores"):
        shutil.rmtree(root_copy / made)
    ZipFile(archive).extractall(root_copy)
    assert not list(root_copy.glob("models/**/*.safetensors"))
    assert rejoinder("evaluate", "--root", root_copy).status == 0
    found, expected = (Root(r).current("scores/multi").details for r in (root_copy, demo_root))
    assert found == expected


def test_the_gpu_script_passes_sigterm_on_and_waits(pytestconfig, tmp_path):
    python = tmp_path / "python"
    python.write_text(
        "#!/bin/sh\ntrap 'sleep 0.2; echo checkpoint; exit 143' TERM\n"
        "sleep 0.2; echo started; for _ in $(seq 100); do sleep 0.1; done\n"
    )
    python.chmod(0o755)
    command = [pytestconfig.rootpath / "scripts/gpu", "parcel", tmp_path / "work"]
    environment = os.environ | {"PYTHON": str(python)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout.readline() == "started\n"
        script.terminate()
        assert script.stdout.read() == "checkpoint\n"
    assert script.returncode == 143
    assert not (tmp_path / "work/unpacked.txt").exists()
