"""No card is needed: a script stands in for nvidia-smi, and torch itself finds no driver."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from rejoinder.cli import doctor
from rejoinder.devices.precision import check_lstm_kernels
from rejoinder.devices.wheels import Card, advice
from rejoinder.devices.world import pick_device
from rejoinder.errors import UserError
from rejoinder.models.encoder import LSTM
from rejoinder.models.word_loss import word_loss

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script first on the PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("capabilities", "driver", "expected"),
    [
        ([7.0], 580, "install this build: pip install torch==2.11.0+cu126 --index-url"),
        ([6.1, 8.6], 580, "+cu126"),
        ([7.5], 535, "+cu126"),
        ([7.5], 570, "+cu128"),
        ([12.0], 550, "install driver 570 or newer, and then this build"),
        ([7.5], 580, "This build of torch suits"),
        ([3.5], 580, "No build of torch"),
    ],
)
def test_the_build_for_a_card_and_its_driver(capabilities, driver, expected):
    assert expected in advice([Card("Titan", c, driver) for c in capabilities], "13.0")


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_card_that_torch_cannot_use_is_reported(program, capsys):
    program("nvidia-smi", "echo 'NVIDIA TITAN V, 7.0, 535.104.05'")
    with pytest.raises(UserError, match=r"For NVIDIA TITAN V with driver 535, install .*\+cu126"):
        doctor._gpu()
    assert pick_device("auto").type == "cpu"
    assert "cannot use this machine's GPU" in capsys.readouterr().err


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_card_that_torch_counts_but_cannot_run_on_is_reported(program, monkeypatch):
    program("nvidia-smi", "echo 'NVIDIA TITAN V, 7.0, 580.65.06'")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(UserError, match=r"with driver 580, install .*\+cu126"):
        doctor._gpu()


@pytest.mark.parametrize("build", ["", "cu126"])
def test_the_image_installs_the_build_of_torch_that_it_is_given(program, tmp_path, build):
    program("pip", 'echo "$@"')
    pins = shutil.copy(PROJECT / "constraints.txt", tmp_path / "constraints.txt")
    stage = (PROJECT / "Dockerfile").read_text().replace("\\\n", "").partition("ARG TORCH_BUILD")[2]
    script = re.search(r"^RUN (.*)", stage, re.MULTILINE)[1].replace("/project", str(tmp_path))
    environment = os.environ | {"TORCH_BUILD": build}
    said = subprocess.check_output(["sh", "-c", script], env=environment, text=True)
    assert ("/whl/cu126 torch==2." in said) == bool(build)
    assert ("\nnvidia-" in pins.read_text()) != bool(build)


def test_products_in_lower_precision_have_widths_for_tensor_cores():
    widths = []

    class Widths(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            if re.search(r"mm\b|rnn_layer|linear", str(operation)):
                widths.extend(a.size(-1) for a in args if torch.is_tensor(a) and a.ndim > 1)
            return operation(*args, **kwargs or {})

    lstm, project = LSTM(301, 16, batch_first=True), torch.nn.Linear(16, 1007)
    with torch.autocast("cpu", torch.bfloat16), Widths():
        hidden = lstm(torch.ones(8, 8, 301))[0][:, 0]
        word_loss(hidden, project, torch.arange(8), torch.zeros(8), torch.zeros(8))
    assert {304, 1024} <= set(widths)
    assert [width for width in widths if width % 8] == []


@pytest.mark.parametrize(("cudnn", "warnings"), [(91002, 1), (91300, 0)])
def test_an_lstm_that_leaves_cudnn_is_warned_of_once(monkeypatch, capsys, cudnn, warnings):
    monkeypatch.setattr(torch.backends.cudnn, "version", lambda: cudnn)
    check_lstm_kernels.cache_clear()
    for device, dtype in 2 * [
        ("cuda", torch.bfloat16),
        ("cuda", torch.float16),
        ("cpu", torch.bfloat16),
    ]:
        check_lstm_kernels(device, dtype)
    assert capsys.readouterr().err.count("older than 9.13") == warnings


def test_slurm_tasks_are_given_their_cores(program):
    program("scontrol", "echo node1")
    program("srun", 'echo "$SRUN_CPUS_PER_TASK"')
    job = {f"SLURM_{name}": "4" for name in ("JOB_NODELIST", "JOB_ID", "NTASKS", "CPUS_PER_TASK")}
    script = ["bash", PROJECT / "infra/slurm/train.sbatch", "multi"]
    assert subprocess.check_output(script, env=os.environ | job, text=True) == "4\n"


def test_setup_says_that_an_intel_mac_has_no_torch(program, tmp_path):
    program("uname", "echo Darwin x86_64")
    (setup := tmp_path / "scripts/setup").parent.mkdir()  # a copy, with no project to install
    setup.write_bytes((PROJECT / "scripts/setup").read_bytes())
    done = subprocess.run(["bash", setup], capture_output=True, text=True)
    assert (done.returncode, "no wheel for Intel Macs" in done.stderr) == (1, True)
