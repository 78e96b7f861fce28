"""An export's README.md. `datasets` reads the splits from its header, and people the rest."""

from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from rejoinder.errors import UserError
from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.paths import replacing
from rejoinder.store.root import Result
from rejoinder.store.schemas import SPLITS

CARD = "README.md"


def check_folder(folder: Path, examples: Result, form: str) -> None:
    """Nobody's files are overwritten, and no splits of different data end up together."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"--to takes a folder, and {folder} is a file.")
    card = folder / CARD
    mark = yaml.safe_dump(_mark(examples, form)).encode()
    if any(folder.glob("[!.]*")) and not (card.is_file() and mark in card.read_bytes()):
        raise UserError(
            f"{folder} holds other files, or an export of other data or in another format. "
            "Give --to a new folder."
        )


def write_card(folder: Path, examples: Result, form: str, suffix: str, notice: str) -> None:
    """It lists every split that the folder has."""
    files = {s: f"{s}/*.{suffix}" for s in SPLITS if any(folder.glob(f"{s}/*.{suffix}"))}
    listed = [{"split": split, "path": path} for split, path in files.items()]
    header = {
        "language": ["en"],
        "task_categories": ["text-generation"],
        "configs": [{"config_name": "default", "data_files": listed}],
    }
    templates = Environment(
        loader=PackageLoader("rejoinder.evaluate", "."), undefined=StrictUndefined, trim_blocks=True
    )
    text = templates.get_template("dataset_card.md").render(
        header=yaml.safe_dump(header) + yaml.safe_dump(_mark(examples, form)),
        sizes={split: examples.counted[f"{split}_examples"] for split in files},
        form=form,
        notice=notice,
        examples=examples,
    )
    with replacing(folder / CARD) as draft:
        draft.write_text(f"{text}\n", encoding="utf-8")


def _mark(examples: Result, form: str) -> dict[str, Any]:
    own = {"format_version": FORMAT_VERSION, "format": form, "data": examples.fingerprint}
    return {"rejoinder": own}
