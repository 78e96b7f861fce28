"""Checks of the machine."""

import os
import platform
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from rejoinder.config.load import load_settings
from rejoinder.devices.wheels import advice, has_driver, nvidia_cards
from rejoinder.errors import UserError

MIN_FREE_GB = 1


def examine() -> bool:
    """Print a line for each check, and return whether all passed."""
    checks: dict[str, Callable[[], str]] = {
        "Python": platform.python_version,
        "Java": _java,
        "Spark": _spark,
        "Search": lambda: _imported("numba"),
        "Torch": _torch,
        "GPU": _gpu,
        "MLflow": lambda: _imported("mlflow"),
        "Disk": _disk,
    }
    healthy = True
    for name, check in checks.items():
        try:
            print(f"ok      {name:<8}{check()}", flush=True)
        except Exception as error:  # whatever stops a check is its finding
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            print(f"FAILED  {name:<8}{reason}", flush=True)
            healthy = False
    return healthy


def _imported(package: str) -> str:
    import_module(package)
    return f"{package} {version(package)}"


def _java() -> str:
    from rejoinder.spark_jobs.java import JAVA_VERSION, java_home

    return f"{JAVA_VERSION}, in {java_home()}"


def _spark() -> str:
    from rejoinder.spark_jobs.session import own_session, spark_session

    with own_session():
        spark = spark_session(load_settings().spark)
        rows = spark.range(3, numPartitions=1).mapInArrow(lambda same: same, "id long").count()
        return f"{spark.version}; {rows} rows passed through a Python worker by Arrow"


def _torch() -> str:
    import torch

    _run_kernels("cpu")
    return f"{torch.__version__}, on {torch.get_num_threads()} CPU threads"


def _gpu() -> str:
    """torch calls a card available even when it has no kernels for it, so some are run."""
    import torch

    devices = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not devices and (is_hidden or not has_driver()):
        return "none; models will run on the CPU"
    try:
        for device in devices or ["cuda"]:
            _run_kernels(device)
    except (RuntimeError, AssertionError) as error:  # a build without CUDA raises the second
        if not has_driver():
            raise
        fault = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise UserError(f"{fault}. {advice(nvidia_cards(), torch.version.cuda)}") from error
    return f"kernels ran on {', '.join(map(torch.cuda.get_device_name, devices))}"


def _run_kernels(device: str) -> None:
    """Those of torch itself, cuBLAS and cuDNN, each of which has its own list of cards."""
    import torch

    inputs = torch.ones(8, 8, device=device)
    outputs, _ = torch.nn.LSTM(8, 8, device=device)(inputs @ inputs)
    outputs.sum().item()  # a kernel's fault shows only when its result is read


def _disk() -> str:
    free = shutil.disk_usage(Path.cwd()).free / 2**30
    if free < MIN_FREE_GB:
        raise UserError(f"Only {free:.1f} GB is free here. Make room, or use --root elsewhere.")
    return f"{free:.0f} GB free here"
