"""From a command's options to its root and settings."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rejoinder.config.data_settings import ServiceSettings
from rejoinder.config.inputs import Inputs
from rejoinder.config.load import flatten, given_settings, load_services, load_settings
from rejoinder.config.settings import Settings
from rejoinder.config.switches import FIRST_DEFAULTS
from rejoinder.errors import UserError
from rejoinder.progress import warn
from rejoinder.store.damage import SAVE_AGAIN
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.named_files import here_or_copy, keep_copy
from rejoinder.store.paths import parse_path
from rejoinder.store.root import Root
from rejoinder.store.s3 import ENDPOINT_VARIABLE, S3Path

SAVED_SETTINGS = "settings.json"
_KEEP_SHORT_NOTES = {"passages.min_article_words": 1}
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----")


@dataclass(frozen=True)
class Context:
    root: Root
    settings: Settings
    demo: bool  # whether the data is the demo's
    given: Mapping[str, str] = field(default_factory=dict)  # the origin of each setting it gives

    def differences(self, used: Mapping[str, Any]) -> list[str]:
        """The settings that a result recorded with other values than these."""
        wanted = flatten(self.settings)
        return [k for k in used if k in wanted and fingerprint(used[k]) != fingerprint(wanted[k])]

    @property
    def usual(self) -> "Context":
        """That of a command in this root that gives no settings."""
        settings = load_settings(saved=_saved(self.root).get("settings"))
        return Context(self.root, settings, self.demo)

    def save_settings(self) -> None:
        saved: dict[str, object] = {"demo": self.demo, "settings": flatten(self.settings)}
        saved["first_defaults"] = _has_first_defaults(self.root)
        self._keep_named_files()
        write_document(self.root.path / SAVED_SETTINGS, saved | {"time": time.time()})

    def _keep_named_files(self) -> None:
        """Those that later commands read. A PEM file may hold a key too, which is left out."""
        styles, authority = self.settings.examples.styles, self.settings.services.search_ca
        if styles.lower().endswith(".toml") and (file := Path(styles).expanduser()).is_file():
            keep_copy(self.root.path, styles, file.read_bytes())
        if (file := Path(authority).expanduser()).is_file():
            certificates = _CERTIFICATE.findall(file.read_bytes())
            keep_copy(self.root.path, authority, b"\n".join(certificates))

    @property
    def last_prepared(self) -> float | None:
        """When a command last finished its Spark stages in this root."""
        return _saved(self.root).get("time")


def open_root(location: str, services: ServiceSettings, check: bool = True) -> Root:
    if services.s3_endpoint:
        os.environ[ENDPOINT_VARIABLE] = services.s3_endpoint
    path = parse_path("--root", location)
    if check and isinstance(path, S3Path):
        path.check()
    return Root(path)


def starting(
    root: str,
    preset: str | None,
    config: Path | None,
    assignments: list[str] | None,
    inputs: Inputs,
    check: bool = True,
) -> Context:
    """For a command that reads inputs. Its settings owe nothing to earlier commands."""
    preset = preset or ("smoke" if inputs.is_demo else "default")
    settings = load_settings(preset, config, assignments or ())
    opened = open_root(root, settings.services, check)
    if check and (first := _first_defaults(opened, preset)):
        settings = load_settings(preset, config, assignments or (), first)
    if check and inputs.is_demo and not _saved(opened).get("demo", True):
        raise UserError(
            f"{opened.path} was prepared from your own data, which the demo's would replace. "
            "Give --debates and --news again, or another --root for the demo."
        )
    return Context(opened, settings, inputs.is_demo, given_settings(config, assignments or ()))


def continuing(
    root: str, preset: str | None, config: Path | None, assignments: list[str] | None
) -> Context:
    """For a later command, which without a preset goes on with the settings of `prepare`."""
    opened = inspecting(root, config, assignments)
    saved = _saved(opened)
    if not (saved or preset) and opened.current("vocabulary"):  # so `prepare` ran to its end
        warn(
            f"{opened.path / SAVED_SETTINGS} is missing, so the preset is `default`. "
            "`rejoinder prepare`, given the same options, writes it again."
        )
    earlier = (
        _first_defaults(opened, preset) if preset else _without_server(saved.get("settings", {}))
    )
    settings = load_settings(preset or "default", config, assignments or (), earlier)
    given = given_settings(config, assignments or ())
    return Context(opened, _with_authority(opened, settings), saved.get("demo", False), given)


def indexing(root: str, config: Path | None, assignments: list[str]) -> Context:
    """For `index`. What decides the passages starts afresh, and the root keeps its other settings.

    A person's own folder has short notes that matter, so no article is too short here.
    """
    opened = inspecting(root, config, assignments)
    afresh = ("inputs.", "passages.", "tagger.", "index.")
    saved = _saved(opened).get("settings") or flatten(load_settings())
    kept = {key: value for key, value in saved.items() if not key.startswith(afresh)}
    settings = load_settings("default", config, assignments, kept | _KEEP_SHORT_NOTES)
    return Context(opened, settings, demo=False)


def _with_authority(root: Root, settings: Settings) -> Settings:
    """The root's copy of services.search_ca vouches only for the root's own server."""
    services = settings.services
    if not services.search_ca:
        return settings
    if services.search_url != _saved(root).get("settings", {}).get("services.search_url"):
        return settings
    authority = here_or_copy(root.path, services.search_ca)
    return replace(settings, services=replace(services, search_ca=authority))


def _first_defaults(root: Root, preset: str) -> Mapping[str, object]:
    """A root keeps the `default` that it began with, or the same command would redo its work."""
    return FIRST_DEFAULTS if preset == "default" and _has_first_defaults(root) else {}


def _has_first_defaults(root: Root) -> bool:
    saved = _saved(root)
    return bool(saved and not saved.get("demo") and saved.get("first_defaults", True))


def _without_server(saved: dict[str, Any]) -> dict[str, Any]:
    """A root may be someone else's, so only the command can say where texts and a key are sent."""
    own = ["writer.server", "writer.key_variable"]
    own += ["writer.model"] if saved.get("writer.server") else []
    return {key: value for key, value in saved.items() if key not in own}


def holds_demo(root: Root) -> bool:
    return bool(_saved(root).get("demo"))


def inspecting(root: str, config: Path | None, assignments: list[str] | None) -> Root:
    """For a command that needs no setting but where the root is."""
    return open_root(root, load_services(config, assignments or ()))


def _saved(root: Root) -> dict[str, Any]:
    path = root.path / SAVED_SETTINGS
    return read_document(path, SAVE_AGAIN) if path.exists() else {}
