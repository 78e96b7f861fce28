"""Stage `models/<system>`: a network that writes replies, fitted to the training split."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from threading import Event
from typing import Any

import torch
from torch import Tensor

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.switches import recorded
from rejoinder.config.systems import SystemConfig
from rejoinder.devices.world import World
from rejoinder.evaluate.likelihood import perplexity
from rejoinder.models.batch import Batch
from rejoinder.models.folder import Model, load_model, save_model
from rejoinder.models.network import Network, network_class, new_network
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.models.pretraining import initialise, take_plan
from rejoinder.models.vocabulary import VocabularyTable, read_vocabulary_table
from rejoinder.progress import say
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Recipe, Result, Root
from rejoinder.store.splits import split_folder, split_size
from rejoinder.tracking.metrics import Record
from rejoinder.tracking.training import RunSpec
from rejoinder.train.parts import Part, Tensors
from rejoinder.train.stage import train_stage
from rejoinder.train.task import Hyperparameters, Loss, Objective, Task
from rejoinder.train.tasks.text_batches import loader_workers, rank_loader
from rejoinder.train.tasks.text_validation import validate

VERSION = 1


class TextObjective(Objective):
    """The weighted sum of a network's losses."""

    model: Network

    def __init__(self, network: Network, settings: Settings) -> None:
        self.model, self._train = network, settings.train
        self._weights = network.loss_weights(settings.train)
        self.summed = ("tokens", *(f"{name}_loss" for name in self._weights))
        self.refused_precisions = network.refused_precisions
        self.hyperparameters = Hyperparameters(
            section=network.optimised_by,
            seed=settings.train.seed,
            batch_size=settings.train.batch_size,
            epochs=settings.train.epochs,
            max_steps=settings.train.max_steps,
            validate_every=settings.train.validate_every,
            clip_norm=settings.train.clip_norm,
            average_steps=settings.train.average_steps,
            precision=settings.train.precision,
        )

    def loss(self, batch: Tensors) -> Loss:
        padded = Batch.of(batch)
        losses = self.model(padded)
        sums = {f"{name}_loss": losses.totals[name] for name in self._weights}
        mean = losses.objective(**self._weights)
        return Loss(mean, len(padded.source), {"tokens": padded.real.size(1), **sums})

    def optimiser(self, trained: Iterable[Tensor]) -> torch.optim.Optimizer:
        return self.model.optimiser(trained, self._train)


class TextTask(TextObjective, Task):
    best_by = "bleu2"

    def __init__(
        self,
        system: SystemConfig,
        model: Model,
        prepared: Result,
        unigram: Tensor,
        settings: Settings,
        world: World,
    ) -> None:
        """`prepared` is the stage `examples`."""
        TextObjective.__init__(self, model.network, settings)
        size, chosen = split_size(prepared, "train"), self.hyperparameters
        Task.__init__(self, system.name, model.network, size, chosen, settings, world)
        self._system, self._model, self._prepared, self._unigram = system, model, prepared, unigram
        self._loader = rank_loader(split_folder(prepared, "train"), model.encoding, settings, world)

    def batches(self, start: int, stop: int) -> Generator[list[Part]]:
        return self._loader.steps(start, stop, loader_workers(self.settings, self.world))

    def validate(self, stop: Event) -> Record | None:
        held_out = split_folder(self._prepared, "validation")
        return validate(self._model, held_out, self._unigram, self.settings, self.world, stop)

    def export(self, folder: AnyPath) -> None:
        save_model(folder, self._model, self._system)

    def training_scores(self, sums: Mapping[str, float]) -> Record:
        losses = {name: sums[name] / sums["examples"] for name in self.summed if name != "tokens"}
        return losses | {"perplexity": perplexity(sums["word_loss"], sums["tokens"])}

    def describe(self, scores: Record) -> str:
        return f"BLEU-2 {scores['bleu2']:.2f}, perplexity {scores['perplexity']:.1f}"

    def mlflow_run(self, recipe: Recipe) -> RunSpec:
        """The system's own run, to which `evaluate` adds its scores."""
        used, data = recipe.all_settings, self._prepared.fingerprint
        return RunSpec(self.name, self._system.description, recipe.fingerprint, data, used)


def train_system(
    root: Root,
    system: SystemConfig,
    vocabulary: Result,
    settings: Settings,
    world: World,
    pretrained: Result | None = None,
) -> Result:
    chosen, more = (
        _chosen(system, settings, pretrained),
        network_class(system.kind).options(settings),
    )
    files = [folder_digests(more["realiser"]["model"])] if "realiser" in more else []
    recipe = Recipe(f"models/{system.name}", VERSION, chosen, [vocabulary], files)
    system = replace(system, options=system.options | more)

    def new_task(_tally: object) -> TextTask:
        examples = root.source(vocabulary, "examples")
        table = read_vocabulary_table(vocabulary.data)
        model = _first_model(system, table, settings, pretrained)
        return TextTask(system, model, examples, table.unigram, settings, world)

    return train_stage(root, recipe, world, new_task)


def _chosen(system: SystemConfig, settings: Settings, pretrained: Result | None) -> dict[str, Any]:
    """The settings that decide the model. One that it starts from counts by its fingerprint."""
    kind = network_class(system.kind)
    chosen = recorded(flatten(settings, kind.section, kind.optimised_by, "train", "validation"))
    chosen |= {"system.context": system.context, "system.speakers": system.speakers}
    if system.options:
        chosen["system.options"] = system.options
    if pretrained:
        chosen["system.start_from"] = system.start_from
        chosen["pretraining.model"] = pretrained.fingerprint
    return chosen


def _first_model(
    system: SystemConfig, table: VocabularyTable, settings: Settings, pretrained: Result | None
) -> Model:
    torch.manual_seed(settings.train.seed)
    sizes = getattr(settings, network_class(system.kind).section)
    network = new_network(system.kind, sizes, table, system.speakers != "none", system.options)
    if settings.train.tune_vectors and not (pretrained and system.plans):  # whose plan is frozen
        network.words.requires_grad_(True)
    model = Model(network, network.encoding(table.vocabulary, system.context, system.speakers))
    if pretrained and system.plans:
        take_plan(model, load_model(pretrained.data, torch.device("cpu")))
    elif pretrained:
        shared = initialise(model, load_model(pretrained.data, torch.device("cpu")))
        say(
            f"{system.name}: starting from {pretrained.path}, which has "
            f"{shared:,} of its {len(table.vocabulary):,} words."
        )
    return model
