"""Stage `models/<system>`: a network, fitted to the training split."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import System
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.models.encoding import Encoding
from rejoinder.models.folder import Model, load_model, save_model
from rejoinder.models.network import network_class, new_network
from rejoinder.models.pretrained.loading import folder_digests
from rejoinder.models.pretraining import initialise, take_plan
from rejoinder.models.vocabulary import VocabularyTable, read_vocabulary_table
from rejoinder.progress import say
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.splits import split_folder, split_size
from rejoinder.store.tables import pieces
from rejoinder.store.tally import Tally
from rejoinder.tracking.tracker import Tracker
from rejoinder.tracking.training import RunSpec, live_curves
from rejoinder.train.batches import Loader
from rejoinder.train.loop import Training, fit
from rejoinder.train.validation import validate

VERSION = 1


def train_system(
    root: Root,
    system: System,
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

    def work(folder: AnyPath) -> Outcome:
        examples = root.source(vocabulary, "examples")
        table = read_vocabulary_table(vocabulary.data)
        model = _first_model(system, table, settings, pretrained)
        network, encoding = model.network.to(world.device), model.encoding
        loader = rank_loader(split_folder(examples, "train"), encoding, settings, world)
        held_out = split_folder(examples, "validation")
        check = partial(validate, model, held_out, table.unigram, settings, world)
        tracker = Tracker(root.path, settings.services.mlflow_url)
        used = recipe.all_settings | flatten(settings, "search")
        run = RunSpec(
            system.name, system.description, recipe.fingerprint, examples.fingerprint, used
        )
        with live_curves(tracker, run) if world.is_main else nullcontext(lambda _: None) as publish:
            training = Training(
                system.name, network, settings, world, loader, folder, check, publish
            )
            progress = fit(training)
            publish(progress.records)
            if world.is_main:
                save_model(folder / "data", model, system)
        parameters = sum(parameter.numel() for parameter in network.parameters())
        details = {"steps": progress.step, "parameters": parameters, "best": progress.best}
        return Outcome(split_size(examples, "train"), Tally(), details)

    return world.build(root, recipe, work)


def _chosen(system: System, settings: Settings, pretrained: Result | None) -> dict[str, Any]:
    """The settings that decide the model. One that it starts from counts by its fingerprint."""
    kind = network_class(system.kind)
    chosen = flatten(settings, kind.section, kind.optimised_by, "train", "validation")
    chosen |= {"system.context": system.context, "system.speakers": system.speakers}
    if system.options:
        chosen["system.options"] = system.options
    if pretrained:
        chosen["system.start_from"] = system.start_from
        chosen["pretraining.model"] = pretrained.fingerprint
    return chosen


def _first_model(
    system: System, table: VocabularyTable, settings: Settings, pretrained: Result | None
) -> Model:
    torch.manual_seed(settings.train.seed)
    sizes = getattr(settings, network_class(system.kind).section)
    network = new_network(system.kind, sizes, table, system.speakers != "none", system.options)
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


def rank_loader(folder: AnyPath, encoding: Encoding, settings: Settings, world: World) -> Loader:
    size, accumulate = settings.train.batch_size, settings.engine.accumulate
    if world.size * accumulate > size:
        raise UserError(
            f"train.batch_size is that of a whole step, and {size} cannot be divided among "
            f"{world.size} devices x {accumulate} passes (engine.accumulate)."
        )
    seed = settings.train.seed
    return Loader(pieces(folder), encoding, size, seed, world.rank, world.size, accumulate)
