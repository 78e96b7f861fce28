"""What the engines and the loop ask of anything that they train."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from rejoinder.config.setting_types import Precision
from rejoinder.config.settings import Settings
from rejoinder.devices.world import World
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Recipe
from rejoinder.tracking.metrics import Record
from rejoinder.tracking.training import RunSpec
from rejoinder.train.parts import Part, Tensors


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    section: str  # of the settings, whose `learning_rate` and `batch_size` an error may name
    seed: int
    batch_size: int  # of a whole step, however many ranks and passes share it
    epochs: int
    max_steps: int = 0  # 0 sets no limit
    validate_every: int = 0  # steps; 0 validates after each epoch
    clip_norm: float = 0.0  # 0 does not clip
    average_steps: int = 0  # of the moving average of the weights; 0 keeps none
    precision: Precision = "fp32"


@dataclass(frozen=True)
class Loss:
    mean: Tensor  # over the batch's examples; this is what is minimised
    examples: int
    sums: Mapping[str, Tensor | int] = field(default_factory=dict)  # one for each of `summed`


class Objective(ABC):
    """The part of a task that an engine needs to take a step."""

    model: nn.Module  # on the rank's device; only parameters that require a gradient are trained
    hyperparameters: Hyperparameters
    summed: tuple[str, ...] = ()  # what each batch adds up besides its loss and its examples
    refused_precisions: tuple[Precision, ...] = ()

    @abstractmethod
    def loss(self, batch: Tensors) -> Loss:
        """The batch is on the model's device. Every trained parameter must get a gradient."""

    @abstractmethod
    def optimiser(self, trained: Iterable[Tensor]) -> torch.optim.Optimizer:
        """Adagrad, Adam or AdamW, whose states the engines can save."""


class Task(Objective):
    """A model with its batches, loss, validation and export. Every rank makes its own.

    Checkpoints leave out frozen weights, so a task must make the same ones each time.
    """

    best_by: ClassVar[str]  # the score of `validate` whose highest value picks the weights to keep

    def __init__(
        self,
        name: str,
        model: nn.Module,
        examples: int,
        hyperparameters: Hyperparameters,
        settings: Settings,
        world: World,
    ) -> None:
        self.name, self.model, self.examples = name, model.to(world.device), examples
        self.hyperparameters, self.settings, self.world = hyperparameters, settings, world

    @property
    def epoch_steps(self) -> int:
        return math.ceil(self.examples / self.hyperparameters.batch_size)

    @property
    def steps(self) -> int:
        every_epoch = self.hyperparameters.epochs * self.epoch_steps
        return min(every_epoch, self.hyperparameters.max_steps or every_epoch)

    @abstractmethod
    def batches(self, start: int, stop: int) -> Generator[list[Part]]:
        """This rank's parts of these steps. The seed and a step's number decide its examples."""

    @abstractmethod
    def validate(self, stop: Event) -> Record | None:
        """Scores by name. Every rank calls this, in evaluation mode and without gradients.

        A long validation may return None once `stop` is set on any rank, and is then done again
        when training goes on. The ranks must agree on that, through `world.any`.
        """

    @abstractmethod
    def export(self, folder: AnyPath) -> None:
        """Write the model's folder. Only rank 0 calls this, with the best weights in place."""

    def learning_rate_factor(self, step: int) -> float:
        """What the optimiser's rates are multiplied by, once so many steps have been taken."""
        return 1.0

    def training_scores(self, sums: Mapping[str, float]) -> Record:
        """From what the batches have added up since the last record."""
        return {name: sums[name] / sums["examples"] for name in self.summed}

    def describe(self, scores: Record) -> str:
        """A validation's scores, for the terminal."""
        return ", ".join(f"{name} {value:.4g}" for name, value in scores.items())

    def details(self, records: list[Record]) -> dict[str, Any]:
        """What the manifest says beyond the steps, the parameters and the best record."""
        return {}

    def mlflow_run(self, recipe: Recipe) -> RunSpec | None:
        """The run that its curves are sent to, or None to send none."""
        data = fingerprint([result.fingerprint for result in recipe.upstream], recipe.files)
        return RunSpec(self.name, "", recipe.fingerprint, data, recipe.all_settings, False)
