"""From a system's configuration to its class."""

import inspect
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rejoinder.config.plugins import load_class
from rejoinder.config.settings import Settings
from rejoinder.config.systems import SystemConfig
from rejoinder.errors import UserError
from rejoinder.store.paths import content_id
from rejoinder.store.root import Root
from rejoinder.systems.system import System

TOY_BELOW = 1000  # training examples, or steps


class Offer(NamedTuple):
    """What a person needs to choose among systems."""

    name: str
    description: str
    obeys_styles: bool
    is_toy: bool  # it was trained too little to write sense
    lacks: str  # how to fetch what it needs, if that is not here
    obeys_plans: bool


def system_class(config: SystemConfig) -> type[System]:
    """One of our kinds is a module of this package. A network without one takes its family's."""
    found: type[System] = load_class(_module(config) if config.is_ours else config.kind, System)
    return found


def describe(config: SystemConfig) -> str:
    docstring = system_class(config).__doc__ or config.name
    return config.description or docstring.strip().splitlines()[0].removesuffix(".")


def offer(config: SystemConfig, root: Root, settings: Settings) -> Offer:
    kind = system_class(config)
    model = root.current(f"models/{config.model}") if kind.trained else None
    least = min(model.rows, model.details.get("steps", model.rows)) if model else TOY_BELOW
    is_toy, lacks = least < TOY_BELOW, kind.lacks(settings)
    return Offer(config.name, describe(config), kind.obeys_styles, is_toy, lacks, kind.obeys_plans)


def is_served(config: SystemConfig) -> bool:
    """A system that runs another's weights is an ablation or an oracle of that one."""
    return system_class(config).served and not config.weights


def rank(config: SystemConfig) -> int:
    return config.rank or system_class(config).rank


def source_digests(config: SystemConfig) -> list[list[str]]:
    """For a fingerprint, so that editing one's own system redoes its replies."""
    return [] if config.is_ours else [[content_id(Path(inspect.getfile(system_class(config))))]]


def _module(config: SystemConfig) -> str:
    for name in (config.kind, config.family):
        if name and name.isidentifier() and find_spec(module := f"{__package__}.{name}"):
            return module
    raise UserError(f"The system {config.name} is of an unknown kind, '{config.kind}'.")
