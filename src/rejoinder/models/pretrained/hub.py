"""From a model's name to a folder on this machine. The hub is asked only for what is not cached."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

from rejoinder.config.files import CONF, read_toml
from rejoinder.errors import UserError
from rejoinder.models.pretrained import UnavailableError
from rejoinder.progress import Bar, bar, say
from rejoinder.store.paths import content_id, files_under, is_hidden

ADAPTERS = Path(__file__).with_name("adapters")  # that ship with rejoinder, by name
HUB_SECONDS = 10  # to answer whether it has a model

_SMALL_FILES = (".json", ".txt", ".model", ".jinja")  # the configuration and the tokeniser
_WEIGHTS = (".safetensors", ".bin")  # the first kind that a model has is the one fetched
_LAST_WEIGHTS = re.compile(r"(?:\D+|.*-(\d+)-of-\1)\.(?:safetensors|bin)")  # the only or last shard


def pinned(name: str) -> str:
    """With the revision that conf/revisions.toml gives it, if it has one there."""
    revision = read_toml(CONF / "revisions.toml").get(name)
    return f"{name}@{revision}" if revision else name


def model_folder(setting: str, name: str, weights: bool = True) -> Path:
    """The folder that `name` is, or else its copy in Hugging Face's cache, fetched if need be."""
    with _naming_faults(setting, name):
        return own_folder(name) or _cached(name, weights) or _download(name, weights)


def is_fetched(name: str) -> bool:
    return bool(own_folder(name) or _cached(name, weights=True))


def refetch_advice(name: str) -> str:
    """To end the message on a model that will not open. A user's own folder gets none."""
    if own_folder(name) or not (snapshot := _cached(name, weights=False)):
        return ""
    return (
        f" If a file in {snapshot.parents[1]} is cut or missing, delete that folder and run again."
    )


def folder_digests(*names: str) -> list[str]:
    """For a fingerprint: a model in a folder counts by its files, and any other by its name."""
    return [
        content_id(file)
        for folder in filter(None, map(own_folder, names))
        for relative, file in files_under(folder).items()
        if not is_hidden(relative)
    ]


def own_folder(name: str) -> Path | None:
    """The folder of a shipped adapter or of the user's model. None for a name on the hub."""
    if not name.strip():
        raise UserError("A pretrained model's name is empty. Give a name or a folder.")
    path = (
        ADAPTERS / name
        if name.startswith("rejoinder-") and (ADAPTERS / name).is_dir()
        else Path(name).expanduser()
    )
    if name.startswith(("/", ".", "~")) and not path.is_dir():
        raise UserError(f"There is no model folder {path}.")
    return path if path.is_dir() else None


def _located(name: str) -> tuple[str, str | None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    repository, _, revision = pinned(name).partition("@")
    return repository, revision or None


def _cached(name: str, weights: bool) -> Path | None:
    repository, revision = _located(name)
    from huggingface_hub import try_to_load_from_cache

    configuration = try_to_load_from_cache(repository, "config.json", revision=revision)
    if not isinstance(configuration, str):
        return None
    folder = Path(configuration).parent
    is_whole = any(_LAST_WEIGHTS.fullmatch(file.name) for file in folder.iterdir())
    return folder if is_whole or not weights else None


def _download(name: str, weights: bool) -> Path:
    """The weights come last and in order, so a folder that has the last of them is whole."""
    repository, revision = _located(name)
    from huggingface_hub import hf_hub_download, model_info

    info = model_info(repository, revision=revision, timeout=HUB_SECONDS)
    names = sorted(file.rfilename for file in info.siblings or () if "/" not in file.rfilename)
    files = [file for file in names if file.endswith(_SMALL_FILES)]
    sizes: list[int] = []
    if weights:
        kinds = ([file for file in names if file.endswith(suffix)] for suffix in _WEIGHTS)
        files += next(filter(None, kinds), [])
        sizes = [_size(repository, revision, file) for file in files]
        say(f"Downloading {repository} ({sum(sizes) / 1e6:,.0f} MB), once.")
    if "config.json" not in files:
        raise ValueError("It has no config.json.")
    with bar(f"Downloading {repository}, in MB") as progress:
        for at, file in enumerate(files):
            progress.show(before := sum(sizes[:at]) // 10**6, round(sum(sizes) / 1e6))
            counter = _counter(progress, before)
            last = hf_hub_download(repository, file, revision=revision, tqdm_class=counter)
    return Path(last).parent


def _counter(progress: Bar, before: int) -> Any:
    """A class for the hub's bars that moves ours instead. A file may have two, which differ."""
    from tqdm import tqdm

    class Counter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            progress.show(max(progress.work.done, before + int(self.n) // 10**6))

    return Counter


def _size(repository: str, revision: str | None, name: str) -> int:
    """From the file's own headers, since a mirror's list of files may have no sizes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(repository, name, revision=revision)
    return get_hf_file_metadata(url, timeout=HUB_SECONDS).size or 0


@contextmanager
def _naming_faults(setting: str, name: str) -> Iterator[None]:
    from huggingface_hub.errors import HTTPError  # type: ignore[attr-defined]

    try:
        yield
    except (OSError, ValueError, HTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(f"{setting}: cannot fetch '{name}'. {cause}") from error
