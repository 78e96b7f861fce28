"""Which build of torch an NVIDIA card and its driver need. It does not import torch."""

import shutil
import subprocess
from importlib.metadata import version
from typing import NamedTuple

INDEX = "https://download.pytorch.org/whl"


class Card(NamedTuple):
    name: str
    capability: float
    driver: int


class _Build(NamedTuple):
    tag: str
    capabilities: tuple[float, float]  # the lowest and highest that it has kernels for
    driver: int  # the oldest


# From PyTorch's support matrix for 2.11, newest first. PyPI's wheel is the first.
_BUILDS = (
    _Build("cu130", (7.5, 99), 580),
    _Build("cu128", (7.5, 99), 570),
    _Build("cu126", (5.0, 9.0), 525),
)


def has_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def nvidia_cards() -> list[Card]:
    """As the driver lists them, which it does even where torch can use none."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, timeout=60)
    if done.returncode:
        said = (done.stdout + done.stderr).strip().partition("\n")[0]
        raise OSError(f"nvidia-smi failed ({said}). Install driver {_BUILDS[0].driver} or newer.")
    rows = (line.rsplit(", ", 2) for line in done.stdout.strip().splitlines())
    return [Card(name, float(cc), int(driver.partition(".")[0])) for name, cc, driver in rows]


def advice(cards: list[Card], cuda: str | None) -> str:
    """What to install for all of these cards to work. `cuda` is that of the installed torch."""
    names, driver = ", ".join(dict.fromkeys(card.name for card in cards)), cards[0].driver
    fitting = [
        build
        for build in _BUILDS
        if all(build.capabilities[0] <= card.capability <= build.capabilities[1] for card in cards)
    ]
    if not fitting:
        return f"No build of torch has kernels for {names}. Set run.device=cpu."
    build = next((build for build in fitting if build.driver <= driver), fitting[-1])
    first = f"driver {build.driver} or newer, and then " if build.driver > driver else ""
    if not first and build.tag == f"cu{cuda}".replace(".", ""):
        return f"This build of torch suits {names}. Check that the card is free, and in reach."
    wheel = f"torch=={version('torch').partition('+')[0]}+{build.tag}"
    return (
        f"For {names} with driver {driver}, install {first}this build: "
        f"pip install {wheel} --index-url {INDEX}/{build.tag}"
    )
