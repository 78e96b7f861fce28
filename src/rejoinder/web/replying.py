"""The debating page, and the JSON route that it and any other program call."""

from dataclasses import asdict
from threading import BoundedSemaphore
from typing import Any

from flask import Blueprint, abort, render_template, request

from rejoinder.errors import UserError, unknown
from rejoinder.reply import Replier
from rejoinder.sources.json_values import json_value
from rejoinder.store.schemas import STYLES

MAX_REQUEST_BYTES = 4 * 2**20
MAX_WAITING = 16  # requests, counting the one that is being answered

# Each field's type, that of its items, and how an error describes them.
_FIELDS: dict[str, tuple[type, type, str]] = {
    "opinion": (str, object, "a text"),
    "history": (list, object, "a list of turns"),
    "system": (str, object, "a system's name"),
    "pin": (list, str, "a list of texts"),
    "ban": (list, str, "a list of texts"),
    "styles": (dict, str, 'an object such as {"1": "claim"}'),
}


def reply_pages(replier: Replier) -> Blueprint:
    pages = Blueprint("replying", __name__)
    places = BoundedSemaphore(MAX_WAITING)

    @pages.get("/")
    def page() -> str:
        systems = replier.systems
        planners = filter(replier.obeys_styles, systems)
        return render_template("reply.html", systems=systems, planners=planners, styles=STYLES)

    @pages.post("/api/reply")
    def reply() -> dict[str, Any]:
        if not places.acquire(blocking=False):
            abort(503, f"{MAX_WAITING} requests are already waiting. Try again in a moment.")
        try:
            return asdict(replier.reply(**_arguments(request.get_data())))
        except UserError as error:
            abort(400, str(error))
        finally:
            places.release()

    return pages


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        posted = json_value(body.decode(errors="surrogateescape"))
    except ValueError as error:
        raise UserError(f"The request is {error}.") from None
    if not isinstance(posted, dict):
        raise UserError('The request must be a JSON object, such as {"opinion": "..."}.')
    given = {"opinion": ""} | {name: value for name, value in posted.items() if value is not None}
    for name, value in given.items():
        if name not in _FIELDS:
            raise unknown("field", name, _FIELDS)
        _check(name, value)
    return given


def _check(name: str, value: Any) -> None:
    kind, of, described = _FIELDS[name]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, kind) or not all(isinstance(item, of) for item in items):
        raise UserError(f"`{name}` must be {described}.")
