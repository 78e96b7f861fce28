"""The DeepSpeed engine, with ZeRO stage 0, 1 or 2."""

import logging
import os
import sys
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from rejoinder.config.files import CONF, read_toml
from rejoinder.config.settings import EngineSettings
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.train import deepspeed_internals as internals
from rejoinder.train.engines import Engine, OptimiserState
from rejoinder.train.parts import Tensors
from rejoinder.train.task import Objective


class DeepSpeedEngine(Engine):
    """DeepSpeed sees an fp32 model. Lower precision is the objective's own, as in other engines."""

    def __init__(self, objective: Objective, settings: EngineSettings, world: World) -> None:
        super().__init__(objective, settings, world)
        self._deepspeed = _deepspeed(world)
        # From stage 1, each rank holds a shard of the optimiser, which also unscales and clips.
        self._split = settings.zero_stage > 0
        config = read_toml(CONF / "deepspeed.toml")
        config["zero_optimization"]["stage"] = settings.zero_stage
        config["gradient_accumulation_steps"] = settings.accumulate
        config["gradient_clipping"] = self.clip_norm if self._split else 0.0
        model = _Ordered(self.forward) if settings.zero_stage == 2 else self.forward
        self._engine, *_ = self._deepspeed.initialize(
            model=model, optimizer=self.optimiser, config=config
        )
        self.forward = self._engine
        if self._split:
            self.optimiser = internals.shard_optimiser(self._engine)
            self._states()  # there is nothing to link until the state has been made
            internals.link_optimiser_state(self._engine)

    def optimiser_state(self) -> OptimiserState:
        if not self._split:
            return super().optimiser_state()
        whole = self._deepspeed.utils.safe_get_full_optimizer_state
        shard = next(iter(self._states().values()))
        return {
            name: {
                key: shard[key] if key == "step" else whole(parameter, key).cpu()
                for key in self._state_keys
            }
            for name, parameter in self.trained.items()
        }

    def restore_optimiser(self, state: OptimiserState) -> None:
        if not self._split:
            super().restore_optimiser(state)
            return
        set_whole = self._deepspeed.utils.safe_set_full_optimizer_state
        for name, parameter in self.trained.items():
            for key, saved in state[name].items():
                if key == "step":
                    for shard in self._states().values():
                        shard[key].copy_(saved)
                else:
                    set_whole(parameter, saved, key)

    def _backward(self, loss: Tensor, last: bool) -> None:
        if self._split and self.scale:
            internals.set_loss_scale(self._engine, self.scale.value)
        self._engine.backward(loss if self._split else self._scaled(loss), scale_wrt_gas=False)
        if not last:
            self._engine.step()  # until the last pass, this only counts the passes

    def _update(self) -> None:
        if not self._split:
            self._clip()
        self._engine.step()
        if self._split and self.scale:
            self.scale.update(internals.overflowed(self._engine))


class _Ordered(nn.Module):
    """An objective whose gradients reach the parameters together, and so always in one order.

    ZeRO 2 adds up the ranks' gradients by order of arrival, unchecked. That order varies with
    a batch's shape, by which torch picks an LSTM's kernel.
    """

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, batch: Tensors) -> tuple[Tensor, Tensor]:
        mean, sums = self.inner(batch)
        trained = [p for p in self.parameters() if p.requires_grad]
        return _Together.apply([mean], *trained), sums  # type: ignore[no-untyped-call]


class _Together(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loss: list[Tensor], *parameters: Tensor) -> Tensor:
        """The loss comes in a list, where autograd does not follow it."""
        ctx.loss, ctx.parameters = loss[0], parameters
        return loss[0].detach()

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return None, *torch.autograd.grad(ctx.loss, ctx.parameters, upstream)


def _deepspeed(world: World) -> ModuleType:
    os.environ["DS_ACCELERATOR"] = world.device.type
    try:
        with redirect_stdout(sys.stderr):  # its log keeps the stream that it finds on import
            import deepspeed
    except ModuleNotFoundError as error:
        raise UserError(
            "engine.name is deepspeed, which is not installed: `pip install '.[deepspeed]'`."
        ) from error
    deepspeed.utils.logger.setLevel(logging.ERROR)
    internals.skip_shared_memory_build(deepspeed)
    module: ModuleType = deepspeed
    return module
