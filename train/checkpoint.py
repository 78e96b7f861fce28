"""All that a killed run needs to go on as if it had not been, under any engine and world size."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from errno import EINVAL
from pickle import UnpicklingError
from typing import Any

import torch
from torch import Tensor, nn

from rejoinder.errors import UserError
from rejoinder.store.documents import FORMAT_VERSION, without_version
from rejoinder.store.paths import AnyPath, replacing
from rejoinder.tracking.metrics import Record
from rejoinder.train.engines import Engine
from rejoinder.train.precision import LossScale

_READ_BYTES = 16 * 2**20


@dataclass
class Progress:
    step: int = 0  # which, with the seed, is also the position in the data
    sums: dict[str, float] = field(default_factory=dict)  # since the last record
    records: list[Record] = field(default_factory=list)  # each has its `step` and `time`
    average: dict[str, Tensor] = field(default_factory=dict)
    best: Record = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def trainable_weights(model: nn.Module) -> dict[str, Tensor]:
    """What training can change: the parameters that are not frozen, and the saved buffers."""
    changing = {name for name, parameter in model.named_parameters() if parameter.requires_grad}
    changing |= {name for name, _ in model.named_buffers()}
    return {name: tensor for name, tensor in model.state_dict().items() if name in changing}


def load_trainable(model: nn.Module, weights: Mapping[str, Tensor], path: AnyPath) -> None:
    """Older checkpoints hold the frozen weights too, and those are loaded with the rest."""
    missing, unexpected = model.load_state_dict(weights, strict=False)
    if unfit := [*unexpected, *sorted(trainable_weights(model).keys() & missing)]:
        raise UserError(
            f"{path} does not fit this model, as in '{unfit[0]}'. "
            "Delete it to train from the start."
        )


def save_checkpoint(path: AnyPath, engine: Engine, progress: Progress) -> None:
    """Every rank takes part, and none goes on until rank 0 has written it."""
    world = engine.world
    generator = torch.cuda if world.device.type == "cuda" else torch.random
    state = {
        "format_version": FORMAT_VERSION,
        "weights": trainable_weights(engine.model),
        "optimiser": engine.optimiser_state(),
        "loss_scale": asdict(engine.scale) if engine.scale else None,
        "random": {world.device.type: world.gather(generator.get_rng_state())},
        "progress": vars(progress),
    }
    if world.is_main:
        with replacing(path) as draft, draft.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:
                # After a failed write, torch fails again to end its archive, which hides the cause.
                raise error.__context__ or error from None
    world.gather(None)


def read_checkpoint(path: AnyPath) -> dict[str, Any]:
    try:
        with path.open("rb", _READ_BYTES) as file:
            return without_version(torch.load(file, map_location="cpu", weights_only=True), path)
    except (RuntimeError, EOFError, UnpicklingError, OSError) as error:
        # torch seeks before the start of a file that was cut very short.
        if isinstance(error, OSError) and error.errno != EINVAL:
            raise
        raise UserError(f"{path} is damaged. Delete it to train from the start.") from error


def restore(state: dict[str, Any], engine: Engine) -> Progress:
    """All but the weights, which must be in place before DeepSpeed takes its copy of them."""
    world = engine.world
    engine.restore_optimiser(state["optimiser"])
    if engine.scale and state["loss_scale"]:
        engine.scale = LossScale(**state["loss_scale"])
    drawn = state["random"].get(world.device.type, [])
    if world.rank < len(drawn):
        (torch.cuda if world.device.type == "cuda" else torch.random).set_rng_state(
            drawn[world.rank]
        )
    return Progress(**state["progress"])
