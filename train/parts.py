"""A step's examples, divided among the ranks and among each rank's passes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rejoinder.errors import UserError

Tensors = Mapping[str, Tensor]


@dataclass(frozen=True)
class Part:
    """The batch of one forward and backward pass on one rank.

    It holds arrays, because tensors would reach it from a loader's process through shared memory,
    of which a container has little.
    """

    arrays: dict[str, NDArray[np.generic]]
    share: float  # of the step's examples; 0 where a short last step has too few to go round

    @staticmethod
    def of(tensors: Tensors, share: float) -> "Part":
        return Part({name: tensor.numpy() for name, tensor in tensors.items()}, share)

    @property
    def tensors(self) -> Tensors:
        return {name: torch.from_numpy(array) for name, array in self.arrays.items()}

    def to(self, device: torch.device) -> Tensors:
        if device.type == "cpu":
            return self.tensors
        tensors = self.tensors.items()
        return {name: tensor.pin_memory().to(device, non_blocking=True) for name, tensor in tensors}


def divide(step: list[int], rank: int, ranks: int, passes: int) -> list[tuple[list[int], float]]:
    """The examples of each of a rank's passes, and their share of the step.

    Every rank must take every pass, or the others would wait for its gradients. So a pass for
    which no example is left repeats the first, with a share of 0.
    """
    parts = ranks * passes
    return [
        (step[number::parts] or step[:1], len(step[number::parts]) / len(step))
        for number in range(rank, parts, ranks)
    ]


def check_divisible(section: str, batch_size: int, ranks: int, passes: int) -> None:
    if ranks * passes > batch_size:
        raise UserError(
            f"{section}.batch_size is that of a whole step, and {batch_size} cannot be divided "
            f"among {ranks} devices x {passes} passes (engine.accumulate)."
        )
