"""No card is needed: a script stands in for nvidia-smi, and torch itself finds no driver."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

from rejoinder.cli import doctor
from rejoinder.devices.precision import check_lstm_kernels
from rejoinder.devices.wheels import Card, advice
from rejoinder.devices.world import pick_device
from rejoinder.errors import UserError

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
