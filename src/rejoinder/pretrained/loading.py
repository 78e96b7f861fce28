"""Opening a pretrained model that a setting names."""

from pathlib import Path
from typing import Any

import torch

from rejoinder.errors import UserError
from rejoinder.pretrained import UnavailableError, is_installed
from rejoinder.progress import bar
from rejoinder.store.places import content_id, files_under, is_hidden


def load_pretrained(setting: str, name: str, head: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model, as the class AutoModel<head>, and its tokeniser. No code of theirs is run."""
    if not is_installed():
        raise UnavailableError(
            f"{setting} needs transformers, which is not installed: `pip install '.[pretrained]'`."
        )
    with bar(f"Opening {name}"):
        import transformers

        logs: Any = transformers.logging
        logs.set_verbosity_error()
        logs.disable_progress_bar()
        source, options = _source(name), {"trust_remote_code": False}
        try:
            model, found = getattr(transformers, f"AutoModel{head}").from_pretrained(
                source, dtype=dtype, output_loading_info=True, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(f"{setting}: cannot open '{name}'. {cause}") from error
    if head and found["missing_keys"]:
        raise UserError(f"{setting}: '{name}' has no trained weights for this job.")
    return model, tokenizer


def folder_digests(*names: str) -> list[str]:
    """For a fingerprint: a model in a folder counts by its files, and any other by its name."""
    folders = (Path(_source(name)) for name in names)
    return [
        content_id(file)
        for folder in folders
        for relative, file in files_under(folder).items()
        if not is_hidden(relative)
    ]


def _source(name: str) -> str:
    if not name.strip():
        raise UserError("A pretrained model's name is empty. Give a name or a folder.")
    return str(Path(name).expanduser())
