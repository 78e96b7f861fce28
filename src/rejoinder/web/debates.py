"""The reply page's saved debates: one file for each, which the page sends whole."""

import os
import re
import time
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from filelock import FileLock
from flask import Blueprint, abort, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rejoinder.errors import UserError
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, cache_folder, files_under, local_folder
from rejoinder.store.root import Root
from rejoinder.text.cells import one_line

TITLE_CHARACTERS = 120

_FILE_NAME = re.compile(r"([0-9a-f]{16})\.json")


class _Part(BaseModel):
    """Only what the server reads is declared. The rest is the page's, and is kept as it came."""

    model_config = ConfigDict(extra="allow")


class Source(_Part):
    passage_id: str
    url: str
    text: str
    title: str | None = None
    author: str | None = None
    outlet: str | None = None
    date: str | None = None
    page: int | None = None


class CitedSentence(_Part):
    text: str
    kind: Literal["quote", "supported", "reasoning"]
    sources: list[Source]
    lead: str = ""


class KeptReply(_Part):
    sentences: list[CitedSentence]
    notes: list[str]
    answered: list[str]  # the opinion and the round's text, as they were worded then


class Round(_Part):
    text: str  # the opinion, and in later rounds its author's answer
    reply: KeptReply | None
    added: list[CitedSentence]  # evidence that the user put into the reply


class SavedDebate(_Part):
    rounds: Annotated[list[Round], Field(min_length=1)]
    forked: bool = False  # it is one tab's version of a debate that another had changed

    @property
    def title(self) -> str:
        line = one_line(self.rounds[0].text.strip().partition("\n")[0])
        cut = len(line) > TITLE_CHARACTERS
        return f"{line[:TITLE_CHARACTERS]}…" if cut else line or "An untitled debate"


class _Change(BaseModel):
    debate: SavedDebate
    revision: int  # that the page last read or wrote, or 0 for a new debate
    tab: str  # tells one open page from another


Model = TypeVar("Model", bound=BaseModel)


def posted(model: type[Model]) -> Model:
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        fault = error.errors()[0]
        abort(400, f"That is not a debate: {'.'.join(map(str, fault['loc']))} {fault['msg']}.")


def debate_routes(root: Root) -> Blueprint:
    routes = Blueprint("debates", __name__, url_prefix="/api/debates")
    folder = _folder(root)

    def path_of(name: str) -> AnyPath:
        if not _FILE_NAME.fullmatch(f"{name}.json"):
            abort(404, "No saved debate has this address.")
        return folder / f"{name}.json"

    @routes.get("")
    def listed() -> list[dict[str, Any]]:
        files = ((_FILE_NAME.fullmatch(name), path) for name, path in files_under(folder).items())
        found = [{"id": name[1], **_summary(path)} for name, path in files if name]
        return sorted(found, key=lambda summary: -summary["time"])

    @routes.get("/<name>")
    def opened(name: str) -> dict[str, Any]:
        if not (path := path_of(name)).exists():
            abort(404, "This debate was deleted, or is saved under another --root.")
        return read_document(path)

    @routes.put("/<name>")
    def save(name: str) -> dict[str, int]:
        with FileLock(local_folder(folder) / ".lock"):
            return {"revision": _save(path_of(name), posted(_Change))}

    @routes.delete("/<name>")
    def delete(name: str) -> dict[str, Any]:
        if (path := path_of(name)).exists():
            path.unlink()
        return {}

    return routes


def _folder(root: Root) -> AnyPath:
    if isinstance(root.path, Path) and not os.access(root.path, os.W_OK):
        return cache_folder() / "debates" / text_id(str(root.path))
    return root.path / "page" / "debates"


def _save(path: AnyPath, change: _Change) -> int:
    """A tab may be behind on its own writes, whose answers a reload can lose, but on no other's."""
    debate, revision = change.debate.model_dump(), change.revision
    if path.exists():
        saved = read_document(path)
        revision = int(saved["revision"])
        if saved["debate"] == debate:
            return revision
        if revision != change.revision and saved["tab"] != change.tab:
            abort(409, "This debate was changed in another tab.")
    stamp = {"revision": revision + 1, "tab": change.tab, "time": time.time()}
    write_document(path, stamp | {"debate": debate})
    return revision + 1


def _summary(path: AnyPath) -> dict[str, Any]:
    """One damaged file must not hide the others."""
    try:
        saved = read_document(path)
        debate = SavedDebate.model_validate(saved["debate"])
        rounds, forked = len(debate.rounds), debate.forked
        return {"title": debate.title, "rounds": rounds, "forked": forked, "time": saved["time"]}
    except (UserError, KeyError, ValidationError):
        return {"title": f"Cannot read {path}", "rounds": 0, "forked": False, "time": 0}
