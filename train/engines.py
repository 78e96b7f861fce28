"""One step of training, in a single process or under DDP. zero.py has DeepSpeed's."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from rejoinder.config.settings import EngineSettings
from rejoinder.devices.precision import DTYPES, pick_precision
from rejoinder.devices.world import World
from rejoinder.train.parts import Part, Tensors
from rejoinder.train.precision import LossScale
from rejoinder.train.task import Objective

# By the parameter's name. Each tensor has that parameter's shape, or is a scalar.
OptimiserState = dict[str, dict[str, Tensor]]

SUMS = ("examples", "loss")  # and then the objective's own
MOMENTS = ("exp_avg", "exp_avg_sq")  # Adam's


class _Forward(nn.Module):
    """An objective as a module, which DDP and DeepSpeed can wrap."""

    def __init__(self, objective: Objective, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self.objective = objective.model, objective
        self.device_type, self.dtype = device.type, dtype

    def forward(self, batch: Tensors) -> tuple[Tensor, Tensor]:
        """The batch's mean loss, and its sums."""
        with torch.autocast(self.device_type, self.dtype, self.dtype != torch.float32):
            loss = self.objective.loss(batch)
        mean = loss.mean
        sums = [loss.examples, mean * loss.examples, *(loss.sums[n] for n in self.objective.summed)]
        tensors = [s if isinstance(s, Tensor) else mean.new_full((), s) for s in sums]
        return mean, torch.stack(tensors).detach()


class Engine:
    """Weights and gradients stay in fp32 at any precision."""

    def __init__(self, objective: Objective, settings: EngineSettings, world: World) -> None:
        chosen = objective.hyperparameters
        self.model, self.world, self.clip_norm = objective.model, world, chosen.clip_norm
        self.precision = pick_precision(
            chosen.precision, world.device, objective.refused_precisions
        )
        self.scale = LossScale() if self.precision == "fp16" else None
        self.trained = {name: p for name, p in self.model.named_parameters() if p.requires_grad}
        self.forward: nn.Module = _Forward(objective, world.device, DTYPES[self.precision])
        self.summed = (*SUMS, *objective.summed)
        self.optimiser = objective.optimiser(self.trained.values())

    def step(self, parts: Sequence[Part]) -> Tensor:
        """Returns this rank's sums, still on the device: reading them would wait for it."""
        self.forward.train()
        sums = torch.zeros(len(self.summed), dtype=torch.float64, device=self.world.device)
        for number, part in enumerate(parts, 1):
            with self._accumulating() if number < len(parts) else nullcontext():
                mean, amounts = self.forward(part.to(self.world.device))
                # The shares should be added up, but the ranks' gradients are averaged.
                self._backward(mean * (part.share * self.world.size), number == len(parts))
            if part.share:
                sums += amounts
        self._update()
        return sums

    def scale_learning_rate(self, factor: float) -> None:
        """Set each rate to this multiple of the one that the optimiser was made with."""
        for group in self.optimiser.param_groups:
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * factor

    def optimiser_state(self) -> OptimiserState:
        """The same under every engine, so that a run can go on under another."""
        states = self._states()
        return {
            name: {key: states[parameter][key] for key in self._state_keys}
            for name, parameter in self.trained.items()
        }

    def restore_optimiser(self, state: OptimiserState) -> None:
        states = self._states()
        for name, parameter in self.trained.items():
            for key in self._state_keys:
                states[parameter][key].copy_(state[name][key])

    @property
    def _state_keys(self) -> tuple[str, ...]:
        return (*MOMENTS, "step") if isinstance(self.optimiser, torch.optim.Adam) else ("sum",)

    def _states(self) -> dict[Tensor, dict[str, Tensor]]:
        """The optimiser's state by parameter. Adam makes it only in its first step, so we do."""
        states: dict[Tensor, dict[str, Tensor]] = {}
        for group in self.optimiser.param_groups:
            for parameter in group["params"]:
                state = states[parameter] = self.optimiser.state[parameter]
                if not state and isinstance(self.optimiser, torch.optim.Adam):
                    state |= {key: torch.zeros_like(parameter) for key in MOMENTS}
                    # A fused or capturable Adam counts its steps on the parameter's device.
                    on_device = group["fused"] or group["capturable"]
                    state["step"] = torch.zeros((), device=parameter.device if on_device else "cpu")
        return states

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
        if not self.clip_norm and not self.scale:
            return
        gradients = [p.grad for p in self.trained.values() if p.grad is not None]
        scale = self.scale.value if self.scale else 1.0
        norm = nn.utils.get_total_norm(gradients) / scale
        factor = ((self.clip_norm or math.inf) / (norm + 1e-6)).clamp_max(1)
        _multiply_all(gradients, factor / scale)
        if self.scale:
            self.scale.update(overflowed := not norm.isfinite())
            if overflowed:
                self.optimiser.zero_grad()


def _multiply_all(tensors: list[Tensor], factor: Tensor) -> None:
    """In place, by the private call that torch's own clipping makes.

    It launches one kernel for many tensors, and the public `clip_grads_with_norm_` cannot unscale.
    """
    torch._foreach_mul_(tensors, factor)


class DdpEngine(Engine):
    def __init__(self, objective: Objective, settings: EngineSettings, world: World) -> None:
        super().__init__(objective, settings, world)
        self.forward = self._ddp = DistributedDataParallel(
            self.forward, gradient_as_bucket_view=True
        )

    def _accumulating(self) -> AbstractContextManager[object]:
        return self._ddp.no_sync()
