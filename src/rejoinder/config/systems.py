"""The names of systems: ours in conf/systems, packages' entry points, and users' own files.

Nothing here runs a system's code. `systems/registry.py` finds the class that a `kind` names.
"""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from rejoinder.config.files import locate, read_toml, shipped
from rejoinder.config.plugins import entry_points, is_python_file
from rejoinder.errors import UserError, unknown

Context = Literal["history", "passages", "none"]
Speakers = Literal["none", "learned", "fixed"]
History = Literal["own", "removed", "swapped"]

ENTRY_POINTS = "rejoinder.systems"
FAMILIES = ("planner", "seq2seq")  # the packages of rejoinder.models that hold networks

_ALWAYS_NAMED = ("name", "kind", "context", "speakers", "weights", "reply")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")  # it also names a folder and an MLflow run


@dataclass(frozen=True)
class SystemConfig:
    name: str
    kind: str  # a module of rejoinder.systems, a network's module, a .py file or `module:Class`
    description: str = ""  # by default, the first line of its class's docstring
    context: Context = "history"  # what follows the post in a network's input
    speakers: Speakers = "none"
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # of its network
    start_from: str = ""  # another system whose trained model is this one's first weights
    weights: str = ""  # another system whose trained model this one runs
    history: History = "own"  # what becomes of the test samples' histories
    oracle: bool = False  # it is given each target's plan, so its scores are not a fair test's
    reply: str = ""
    extension: bool = False  # it is in neither paper
    rank: int = 0  # as a default, if not its class's

    @property
    def is_ours(self) -> bool:
        return self.name in shipped("systems")

    @property
    def reference(self) -> str:
        """What `load_system` takes to find it again, from any working folder."""
        return self.kind if is_python_file(self.kind) else self.name

    @property
    def family(self) -> str | None:
        """The package that holds its network, if it has one."""
        families = FAMILIES if self.is_ours and self.kind.isidentifier() else ()
        return next((f for f in families if find_spec(f"rejoinder.models.{f}.{self.kind}")), None)

    @property
    def plans(self) -> bool:
        return self.family == "planner"

    @property
    def identity(self) -> dict[str, Any]:
        """For fingerprints. Most fields count only where set, so that a new one changes none."""
        usual = asdict(SystemConfig(self.name, self.kind, self.description, rank=self.rank))
        return {
            f"system.{name}": value
            for name, value in asdict(self).items()
            if name in _ALWAYS_NAMED or value != usual[name]
        }

    @property
    def model(self) -> str:
        """The system to train for this one."""
        return self.weights or self.name


def system_names() -> list[str]:
    """Ours, then those of installed packages."""
    return list(dict.fromkeys([*shipped("systems"), *entry_points(ENTRY_POINTS)]))


def system_name(reference: str) -> str:
    """What a system's replies and runs are stored under. The system itself need not be here."""
    return (Path(reference).stem if is_python_file(reference) else reference).lower()


def load_systems(references: Iterable[str]) -> list[SystemConfig]:
    """Each system once. Two with one name would replace each other's replies."""
    systems: dict[str, SystemConfig] = {}
    for system in map(load_system, references):
        if (first := systems.setdefault(system.name, system)) != system:
            raise UserError(f"{first.kind} and {system.kind} are both {system.name}. Rename one.")
    return list(systems.values())


def load_system(name: str) -> SystemConfig:
    """By its name, or by the path of a .py file, whose stem is then its name."""
    if is_python_file(name):
        return _from_outside(system_name(name), str(Path(name).expanduser().absolute()))
    name = name.lower()
    if name in shipped("systems"):
        return SystemConfig(name=name, **read_toml(locate("system", name)))
    if reference := entry_points(ENTRY_POINTS).get(name):
        return _from_outside(name, reference)
    raise unknown("system", name, system_names())


def outside_name(name: str, origin: str = "") -> str:
    """A name that a system from elsewhere may take. `origin` is any file or class of its."""
    name, origin = name.lower(), origin or f"'{name}'"
    if name in (*shipped("systems"), "human"):  # Reports and studies call the targets that.
        raise UserError(f"{origin} has the name of rejoinder's own {name}. Rename it.")
    if not _NAME.fullmatch(name):
        raise UserError(f"Rename {origin}: a system's name is up to 64 of a-z, 0-9, - and _.")
    return name


def _from_outside(name: str, reference: str) -> SystemConfig:
    return SystemConfig(outside_name(name, reference), reference, extension=True)
