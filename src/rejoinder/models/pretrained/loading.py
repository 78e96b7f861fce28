"""Opening a pretrained model that a setting names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from rejoinder.errors import UserError
from rejoinder.models.pretrained import UnavailableError, is_installed
from rejoinder.progress import bar
from rejoinder.store.paths import content_id, files_under, is_hidden

MIN_TOKENS = 200  # without its files, a tokeniser opens with its special tokens alone


def load_pretrained(setting: str, name: str, head: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model, as the class AutoModel<head>, and its tokeniser. No code of theirs is run."""
    with _opening(setting, name) as (transformers, source):
        model, found = getattr(transformers, f"AutoModel{head}").from_pretrained(
            source, dtype=dtype, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if head and found["missing_keys"]:
        raise UserError(f"{setting}: '{name}' has no trained weights for this job.")
    if len(tokenizer) < MIN_TOKENS:
        raise UserError(f"{setting}: '{name}' has no tokeniser. Save that in the folder too.")
    return model, tokenizer


def check_pretrained(setting: str, name: str) -> None:
    """Refuse a wrong name without fetching any weights."""
    with _opening(setting, name) as (transformers, source):
        transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)


def folder_digests(*names: str) -> list[str]:
    """For a fingerprint: a model in a folder counts by its files, and any other by its name."""
    folders = (Path(_source(name)) for name in names)
    return [
        content_id(file)
        for folder in folders
        for relative, file in files_under(folder).items()
        if not is_hidden(relative)
    ]


@contextmanager
def _opening(setting: str, name: str) -> Iterator[tuple[Any, str]]:
    if not is_installed():
        raise UnavailableError(
            f"{setting} needs transformers, which is not installed: `pip install '.[pretrained]'`."
        )
    source = _source(name)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with bar(f"Opening {name}"):
        import transformers
        from safetensors import SafetensorError

        logs: Any = transformers.logging
        logs.set_verbosity_error()
        logs.disable_progress_bar()
        try:
            yield transformers, source
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(f"{setting}: cannot open '{name}'. {cause}") from error


def _source(name: str) -> str:
    if not name.strip():
        raise UserError("A pretrained model's name is empty. Give a name or a folder.")
    path = Path(name).expanduser()
    if name.startswith(("/", ".", "~")) and not path.is_dir():
        raise UserError(f"There is no model folder {path}.")
    return str(path)
