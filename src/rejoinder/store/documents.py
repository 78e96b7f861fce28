"""Small stored files: written whole or not at all, and marked with their format's version."""

import json
from collections.abc import Mapping
from typing import Any

from rejoinder.errors import UserError
from rejoinder.store.damage import damaged, remedy
from rejoinder.store.paths import AnyPath, replacing

FORMAT_VERSION = 1


def write_document(path: AnyPath, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        document = {"format_version": FORMAT_VERSION, **content}
        draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def read_document(path: AnyPath, then: str = "") -> dict[str, Any]:
    """`then` is as for `damaged`."""
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error, then) from error
    except FileNotFoundError as error:
        if remedy(path):
            raise damaged(path, error) from error
        raise
    return without_version(document, path)


def without_version(document: dict[str, Any], path: AnyPath) -> dict[str, Any]:
    version = document.pop("format_version", None)
    if version != FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade rejoinder."
        )
    return document
