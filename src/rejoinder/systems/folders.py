"""A trained model's folder, as a system."""

from pathlib import Path

from rejoinder.config.files import shipped
from rejoinder.config.systems import SystemConfig, load_system
from rejoinder.errors import UserError
from rejoinder.store.documents import read_document

_DESCRIPTION = "model.json"
_PLACES = (".", "data", "data/model")  # in the model's own folder, its stage's, and MLflow's


def is_folder(reference: str) -> bool:
    """A system's name stays a name, even beside a folder that is called the same."""
    if reference.lower() in shipped("systems"):
        return False
    return "/" in reference or any(Path(reference, p, _DESCRIPTION).exists() for p in _PLACES)


def folder_system(reference: str) -> tuple[SystemConfig, Path]:
    """The system that trains such a model, and the folder that has the weights."""
    places = [Path(reference).expanduser().absolute() / place for place in _PLACES]
    folder = next((place for place in places if (place / _DESCRIPTION).exists()), None)
    if not folder:
        raise UserError(f"{reference} is no model's folder, which `rejoinder train` prints.")
    model = read_document(folder / _DESCRIPTION)
    described = tuple(map(model.get, ("kind", "context", "speakers")))
    alike = [
        system
        for system in map(load_system, shipped("systems"))
        if (system.kind, system.context, system.speakers) == described and not system.weights
        if system.options.items() <= model.get("options", {}).items()
    ]
    if not alike:
        raise UserError(f"The model in {folder} writes no replies.")
    return max(alike, key=lambda s: (len(s.options), s.name in folder.parts)), folder
