"""One step of training, in a single process or under DDP. zero.py has DeepSpeed's."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from rejoinder.config.settings import Settings, TrainSettings
from rejoinder.devices.precision import DTYPES, pick_precision
from rejoinder.devices.world import World
from rejoinder.models.batch import Batch
from rejoinder.models.network import Network
from rejoinder.train.batches import Part
from rejoinder.train.precision import LossScale

OptimiserState = dict[
    str, dict[str, Tensor]
]  # by parameter's name, each tensor in its shape or a scalar

SUMS = ("examples", "tokens", "loss")  # and then each of the network's own losses
MOMENTS = ("exp_avg", "exp_avg_sq")  # Adam's


class Objective(nn.Module):
    """A batch's mean loss, and its SUMS."""

    def __init__(self, network: Network, settings: TrainSettings, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.weights, self.dtype = network, network.loss_weights(settings), dtype

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.autocast(batch.source.device.type, self.dtype, self.dtype != torch.float32):
            losses = self.network(batch)
        mean = losses.objective(**self.weights)
        examples, tokens = len(batch.source), batch.real.size(1)
        sums = [mean.new_full((), examples), mean.new_full((), tokens), mean * examples]
        sums += [losses.totals[name] for name in self.weights]
        return mean, torch.stack(sums).detach()


class Engine:
    """Weights and gradients stay in fp32 at any precision."""

    def __init__(self, network: Network, settings: Settings, world: World) -> None:
        train = settings.train
        self.network, self.world, self.clip_norm = network, world, train.clip_norm
        self.precision = pick_precision(train.precision, world.device)
        self.scale = LossScale() if self.precision == "fp16" else None
        self.trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.objective: nn.Module = Objective(network, train, DTYPES[self.precision])
        self.summed = (*SUMS, *(f"{name}_loss" for name in network.loss_weights(train)))
        self.optimiser = network.optimiser(self.trained.values(), train)

    def step(self, parts: Sequence[Part]) -> Tensor:
        """Returns this member's SUMS, on the device: reading them is left until they are needed."""
        self.objective.train()
        sums = torch.zeros(len(self.summed), dtype=torch.float64, device=self.world.device)
        for number, part in enumerate(parts, 1):
            with self._accumulating() if number < len(parts) else nullcontext():
                mean, amounts = self.objective(part.batch.to(self.world.device))
                # The members' gradients are averaged, where their shares should be added.
                self._backward(mean * (part.share * self.world.size), number == len(parts))
            if part.share:
                sums += amounts
        self._update()
        return sums

    def optimiser_state(self) -> OptimiserState:
        """The same under every engine, so that a run can go on under another."""
        return {
            name: {key: self._state(parameter)[key] for key in self._state_keys}
            for name, parameter in self.trained.items()
        }

    def restore_optimiser(self, state: OptimiserState) -> None:
        for name, parameter in self.trained.items():
            for key in self._state_keys:
                self._state(parameter)[key].copy_(state[name][key])

    @property
    def _state_keys(self) -> tuple[str, ...]:
        return (*MOMENTS, "step") if isinstance(self.optimiser, torch.optim.Adam) else ("sum",)

    def _state(self, parameter: Tensor) -> dict[str, Tensor]:
        """Adam makes its state in its first step, which a checkpoint cannot wait for."""
        state: dict[str, Tensor] = self.optimiser.state[parameter]
        if not state and isinstance(self.optimiser, torch.optim.Adam):
            state |= {key: torch.zeros_like(parameter) for key in MOMENTS}
            state["step"] = torch.zeros(())
        return state

    def _accumulating(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _backward(self, loss: Tensor, last: bool) -> None:
        self._scaled(loss).backward()

    def _update(self) -> None:
        self._clip()
        self.optimiser.step()
        self.optimiser.zero_grad()

    def _scaled(self, loss: Tensor) -> Tensor:
        return loss * self.scale.value if self.scale else loss

    def _clip(self) -> None:
        """Unscale and clip in one pass. Gradients that overflowed in fp16 are dropped."""
        gradients = [p.grad for p in self.trained.values() if p.grad is not None]
        scale = self.scale.value if self.scale else 1.0
        norm = nn.utils.get_total_norm(gradients) / scale
        factor = ((self.clip_norm or math.inf) / (norm + 1e-6)).clamp_max(1)
        torch._foreach_mul_(gradients, factor / scale)
        if self.scale:
            self.scale.update(overflowed := not norm.isfinite())
            if overflowed:
                self.optimiser.zero_grad()


class DdpEngine(Engine):
    def __init__(self, network: Network, settings: Settings, world: World) -> None:
        super().__init__(network, settings, world)
        self.objective = self._ddp = DistributedDataParallel(
            self.objective, gradient_as_bucket_view=True
        )

    def _accumulating(self) -> AbstractContextManager[object]:
        return self._ddp.no_sync()
