"""Opening a pretrained model that a setting names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from rejoinder.errors import UserError
from rejoinder.models.pretrained import UnavailableError
from rejoinder.models.pretrained.hub import model_folder, refetch_advice
from rejoinder.progress import bar

MIN_TOKENS = 200  # without its files, a tokeniser opens with its special tokens alone

_OWN_CODE_ONLY = {"trust_remote_code": False, "local_files_only": True}


def load_pretrained(setting: str, name: str, head: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model, as the class AutoModel<head>, and its tokeniser. No code of theirs is run."""
    folder = model_folder(setting, name)
    with _opening(setting, name) as transformers:
        model, found = getattr(transformers, f"AutoModel{head}").from_pretrained(
            folder, dtype=dtype, output_loading_info=True, **_OWN_CODE_ONLY
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_OWN_CODE_ONLY)
    if head and found["missing_keys"]:
        raise UserError(f"{setting}: '{name}' has no trained weights for this job.")
    if len(tokenizer) < MIN_TOKENS:
        raise UserError(f"{setting}: '{name}' has no tokeniser. Save that in the folder too.")
    return model, tokenizer


def check_pretrained(setting: str, name: str) -> None:
    """Refuse a wrong name without fetching any weights."""
    folder = model_folder(setting, name, weights=False)
    if (folder / "adapter_config.json").exists():
        return  # an adapter has no configuration of its own
    with _opening(setting, name) as transformers:
        transformers.AutoConfig.from_pretrained(folder, **_OWN_CODE_ONLY)


@contextmanager
def _opening(setting: str, name: str) -> Iterator[Any]:
    with bar(f"Opening {name}"):
        import transformers
        from safetensors import SafetensorError

        logs: Any = transformers.logging
        logs.set_verbosity_error()
        logs.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(
                f"{setting}: cannot open '{name}'. {cause.rstrip('.')}.{refetch_advice(name)}"
            ) from error
