"""Checks of the machine."""

import platform
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from rejoinder.config.load import load_settings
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

    if torch.cuda.is_available():
        return f"{torch.__version__}, on {torch.cuda.get_device_name()}"
    return f"{torch.__version__}, on {torch.get_num_threads()} CPU threads; no GPU"


def _disk() -> str:
    free = shutil.disk_usage(Path.cwd()).free / 2**30
    if free < MIN_FREE_GB:
        raise UserError(f"Only {free:.1f} GB is free here. Make room, or use --root elsewhere.")
    return f"{free:.0f} GB free here"
