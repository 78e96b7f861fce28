"""Classes that are named by text: ours by their module, and users' by a file or an entry point."""

import inspect
import sys
import traceback
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from rejoinder.errors import UserError


def entry_points(group: str) -> dict[str, str]:
    """What the installed packages offer in a group, as `module:Class` by lower-case name."""
    from importlib import metadata  # imported here, since it would slow every command's start

    return {point.name.lower(): point.value for point in metadata.entry_points(group=group)}


def load_class(reference: str, base: type) -> Any:
    """The subclass of `base` at `module:Class`, or the only one in a module or a .py file."""
    is_file = is_python_file(reference)
    place, _, name = (reference, "", "") if is_file else reference.partition(":")
    try:
        module = _run_file(Path(place)) if is_file else import_module(place)
    except UserError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == place]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise UserError(f"Cannot load {place}{line}: {type(error).__name__}: {error}") from error
    found = [
        value
        for key, value in vars(module).items()
        if inspect.isclass(value) and base in value.__mro__ and not inspect.isabstract(value)
        if (key == name if name else value.__module__ == module.__name__)
    ]
    if len(found) != 1:
        raise UserError(
            f"{reference} must define one subclass of {base.__name__} that implements its "
            f"abstract methods, and it defines {len(found)}."
        )
    return found[0]


def is_python_file(name: str) -> bool:
    return name.endswith(".py")


@cache
def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    # The name is the whole path, so a file called json.py hides no other module.
    spec = spec_from_file_location(str(path), path)
    if not (spec and spec.loader):
        raise UserError(f"{path} is not a Python file.")
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
