"""The debating page, and the JSON routes that it and any other program call."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from itertools import chain, islice
from threading import BoundedSemaphore
from typing import Any

from flask import Blueprint, Response, abort, render_template, request

from rejoinder.errors import UserError, unknown
from rejoinder.progress import current_work
from rejoinder.reply import Replier, Reply
from rejoinder.reply.arguments import MAX_LINE_CHARACTERS, MAX_PHRASE_CHARACTERS, MAX_PLAN_LINES
from rejoinder.sources.formats.registry import SUFFIXES
from rejoinder.sources.json_values import json_value
from rejoinder.store.paths import parse_path
from rejoinder.store.root import Root
from rejoinder.web.debates import debate_routes
from rejoinder.web.documents import MAX_FILES, MAX_MEGABYTES, document_routes
from rejoinder.web.exports import export_routes
from rejoinder.web.server import refusing_mistakes

MAX_REQUEST_BYTES = 4 * 2**20
MAX_WAITING = 16  # requests for replies, and as many for evidence, with the one in hand

# Each field's type, that of its items, and how an error describes them.
_FIELDS: dict[str, tuple[type, type, str]] = {
    "opinion": (str, object, "a text"),
    "history": (list, object, "a list of turns"),
    "system": (str, object, "a system's name"),
    "pin": (list, str, "a list of texts"),
    "ban": (list, str, "a list of texts"),
    "styles": (dict, str, 'an object such as {"1": "claim"}'),
    "plan": (list, str, "a list of texts"),
}
_DEBATE_FIELDS = ("opinion", "history")


def reply_pages(replier: Replier) -> Blueprint:
    pages = Blueprint("replying", __name__)
    root = Root(parse_path("--root", replier.root))
    for routes in (
        _answer_routes(replier),
        debate_routes(root),
        document_routes(root),
        export_routes(),
    ):
        pages.register_blueprint(routes)

    @pages.get("/")
    def page() -> str:
        return render_template(
            "reply.html",
            offers=list(map(replier.offer, replier.systems)),
            max_phrase=MAX_PHRASE_CHARACTERS,
            plan_lines=MAX_PLAN_LINES,
            max_line=MAX_LINE_CHARACTERS,
            max_files=MAX_FILES,
            max_megabytes=MAX_MEGABYTES,
            suffixes=SUFFIXES,
        )

    @pages.get("/api/progress")
    def progress() -> dict[str, Any]:
        return work._asdict() if (work := current_work()) else {}

    return pages


def _answer_routes(replier: Replier) -> Blueprint:
    routes = Blueprint("answers", __name__, url_prefix="/api")
    replying, searching = BoundedSemaphore(MAX_WAITING), BoundedSemaphore(MAX_WAITING)

    @routes.post("/reply")
    def reply() -> dict[str, Any]:
        with _place_among(replying), refusing_mistakes():
            return asdict(replier.reply(**_arguments(request.get_data(), _FIELDS)))

    @routes.post("/reply/stream")
    def stream() -> Response:
        """The first draft is awaited here, so that a refusal still has its status."""
        with ExitStack() as held, refusing_mistakes():
            held.enter_context(_place_among(replying))
            arguments = _arguments(request.get_data(), _FIELDS)
            drafts = held.enter_context(closing(replier.stream(**arguments)))
            lines = _lines(chain(list(islice(drafts, 1)), drafts))
            response = Response(lines, mimetype="application/x-ndjson")
            response.call_on_close(held.pop_all().close)  # also when the reader has left
        return response

    @routes.post("/evidence")
    def evidence() -> dict[str, Any]:
        with _place_among(searching), refusing_mistakes():
            found = asdict(replier.evidence(**_arguments(request.get_data(), _DEBATE_FIELDS)))
        return {"against": found["against"], "for": found["supporting"], "notes": found["notes"]}

    return routes


@contextmanager
def _place_among(places: BoundedSemaphore) -> Iterator[None]:
    if not places.acquire(blocking=False):
        abort(503, f"{MAX_WAITING} requests are already waiting. Try again in a moment.")
    try:
        yield
    finally:
        places.release()


def _lines(drafts: Iterable[Reply]) -> Iterator[str]:
    """The last line tells a whole reply from one that a fault or a restart cut short."""
    try:
        for draft in drafts:
            yield json.dumps({"reply": asdict(draft)}) + "\n"
    except (UserError, OSError) as error:
        yield json.dumps({"error": str(error)}) + "\n"
    else:
        yield json.dumps({"done": True}) + "\n"


def _arguments(body: bytes, fields: Collection[str]) -> dict[str, Any]:
    try:
        posted = json_value(body.decode(errors="surrogateescape"))
    except ValueError as error:
        raise UserError(f"The request is {error}.") from None
    if not isinstance(posted, dict):
        raise UserError('The request must be a JSON object, such as {"opinion": "..."}.')
    given = {"opinion": ""} | {name: value for name, value in posted.items() if value is not None}
    for name, value in given.items():
        if name not in fields:
            raise unknown("field", name, fields)
        _check(name, value)
    return given


def _check(name: str, value: Any) -> None:
    kind, of, described = _FIELDS[name]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, kind) or not all(isinstance(item, of) for item in items):
        raise UserError(f"`{name}` must be {described}.")
