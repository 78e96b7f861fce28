"""A stance model's folder: a LoRA adapter in peft's format, and what it is an adapter of."""

from dataclasses import asdict, dataclass
from pathlib import Path

from rejoinder.errors import UserError
from rejoinder.models.pretrained.hub import own_folder
from rejoinder.store.damage import check_whole
from rejoinder.store.documents import read_document, write_document

WEIGHTS = "adapter_model.safetensors"

_DESCRIPTION = "stance.json"


@dataclass(frozen=True)
class Description:
    base: str  # an entailment model, as `name@revision` or a folder
    max_tokens: int  # of a text and its claim together

    def write(self, folder: Path) -> None:
        write_document(folder / _DESCRIPTION, asdict(self))


def is_stance_model(name: str) -> bool:
    folder = own_folder(name)
    return folder is not None and (folder / _DESCRIPTION).is_file()


def open_folder(setting: str, name: str) -> tuple[Path, Description]:
    """`name` is that of a shipped adapter, or a folder."""
    folder = own_folder(name)
    if folder:
        check_whole(folder)
    if not (folder and is_stance_model(name) and (folder / WEIGHTS).is_file()):
        raise UserError(
            f"{setting}: '{name}' is no stance model. Name the folder that "
            "`rejoinder train stance` printed."
        )
    return folder, Description(**read_document(folder / _DESCRIPTION))
