"""A moving average of the weights, which is what is validated and exported.

A batch's examples are of similar length, so the latest weights lean towards the lengths of the
last few batches. An average over many steps has no such bias.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor

WARM_UP = 10  # early on, the average spans a tenth of the steps so far


@torch.no_grad()
def update_average(
    average: dict[str, Tensor], weights: Mapping[str, Tensor], step: int, span: int
) -> None:
    """Move the average towards the weights, so that it covers about `span` steps.

    With a span of 0, `average` stays empty.
    """
    if not span:
        return
    for name, latest in weights.items():
        earlier = average[name].to(latest.device) if name in average else latest.clone()
        average[name] = earlier.lerp_(latest, 1 / min(span, 1 + step / WARM_UP))


@contextmanager
def averaged(average: Mapping[str, Tensor], weights: Mapping[str, Tensor]) -> Iterator[None]:
    """Copy the average into the weights for a while. DeepSpeed holds views, so it is in place."""
    latest = {name: weights[name].detach().clone() for name in average}
    _assign(weights, average)
    try:
        yield
    finally:
        _assign(weights, latest)


@torch.no_grad()
def _assign(weights: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, value in values.items():
        weights[name].copy_(value)
