"""Every use of DeepSpeed beyond its documented API, each with the reason that it is needed.

pyproject.toml holds DeepSpeed to one minor version because of these. The tests marked
`distributed` run them all.
"""

from typing import Any

import torch


def skip_shared_memory_build(deepspeed: Any) -> None:
    """On a CPU, DeepSpeed would silently spend minutes compiling its own all-reduce.

    It has no setting for that, but uses gloo's if it believes that its own cannot be built.
    """
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False


def shard_optimiser(engine: Any) -> torch.optim.Optimizer:
    """The torch optimiser of this rank's shard, whose rates and step counts we set.

    It is not always the one that DeepSpeed was given, because ZeRO makes a new Adagrad.
    """
    optimiser: torch.optim.Optimizer = engine.optimizer.optimizer
    return optimiser


def link_optimiser_state(engine: Any) -> None:
    """Let `safe_set_full_optimizer_state` work before the first step, as a resumed run needs."""
    engine.optimizer._lazy_init_hp_params_optimizer_state()


def set_loss_scale(engine: Any, scale: float) -> None:
    """ZeRO clips inside its step, so it must be told our scale in order to undo it first."""
    engine.optimizer.override_loss_scale(scale)


def overflowed(engine: Any) -> bool:
    """Whether the last step's gradients were not finite on some rank."""
    return bool(engine.optimizer.overflow)
