"""From the options of `sweep` to the settings of each trial."""

import math
import re
from collections.abc import Sequence
from itertools import product

from rejoinder.errors import UserError

MAX_TRIALS = 1000
SEED = "train.seed"

_BETWEEN_VALUES = re.compile(r",(?![^\[]*\])")  # A list is one value, in brackets.


def parse_grid(axes: Sequence[str], seeds: str | None) -> dict[str, list[str]]:
    """Each setting's values. The seed comes last, so that it changes fastest."""
    grid: dict[str, list[str]] = {}
    for axis in [*axes, *([f"{SEED}={_seeds(seeds)}"] if seeds else [])]:
        key, _, typed = axis.partition("=")
        key, values = key.strip().lower(), [v.strip() for v in _BETWEEN_VALUES.split(typed)]
        if not (key and all(values)):
            raise UserError(f"--grid takes key=value,value, as in search.beam=1,5, not '{axis}'.")
        if key in grid:
            raise UserError(f"{key} is in the grid twice. Give all of its values at once.")
        grid[key] = list(dict.fromkeys(values))
    if not grid:
        raise UserError("There is nothing to sweep. Give --grid, --seeds or both.")
    if (size := math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise UserError(f"The grid has {size:,} trials, past the limit of {MAX_TRIALS:,}.")
    return grid


def _seeds(typed: str) -> str:
    if "," in typed:
        return typed.strip(" ,[]")
    if not (typed.strip().isdecimal() and 1 <= int(typed) <= MAX_TRIALS):
        raise UserError(f"--seeds takes a count up to {MAX_TRIALS:,}, or a list such as 1,2,3.")
    return ",".join(map(str, range(1, int(typed) + 1)))


def trials(grid: dict[str, list[str]]) -> list[list[str]]:
    """As the assignments that --set takes."""
    return [
        [f"{key}={value}" for key, value in zip(grid, values, strict=True)]
        for values in product(*grid.values())
    ]
