"""What every local page shares: the guards round it, and the server that runs it."""

import ipaddress
import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from rejoinder.errors import UserError
from rejoinder.progress import warn

View = TypeVar("View", bound=Callable[..., ResponseReturnValue])

MAX_REQUEST_BYTES = 16 * 1024

_FOREIGN = (
    "Only this server's own pages may call it, and programs that send "
    "`Content-Type: application/json`."
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # so that the Back button shows what is saved now
}


def guarded_app(pages: Blueprint, host: str, max_bytes: int = MAX_REQUEST_BYTES) -> Flask:
    """An app that no other site's page can read, frame or post to."""
    app = Flask(__package__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.register_blueprint(pages)

    @app.before_request
    def guard() -> None:
        _check_sender(host)
        if request.method in ("POST", "PUT"):
            view = app.view_functions.get(request.endpoint or "")
            _check_length(getattr(view, "max_bytes", max_bytes))

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        return _refusal(error.description or "", error.code or 500)

    @app.errorhandler(OSError)
    @app.errorhandler(UserError)
    def report(error: Exception) -> ResponseReturnValue:
        warn(str(error))
        return _refusal("The server cannot use its files. Its terminal says why.", 500)

    return app


def accepting(max_bytes: int) -> Callable[[View], View]:
    """Gives one route a size limit of its own."""

    def mark(view: View) -> View:
        vars(view)["max_bytes"] = max_bytes
        return view

    return mark


@contextmanager
def refusing_mistakes() -> Iterator[None]:
    """A mistake in here is the request's, so its sender may read the reason."""
    try:
        yield
    except UserError as error:
        abort(400, str(error))


def listen(
    pages: Blueprint, host: str, port: int, max_bytes: int = MAX_REQUEST_BYTES
) -> BaseWSGIServer:
    """A server that is ready for `serve_forever`. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:  # werkzeug would exit by itself if it could not bind
        bound = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UserError(
            f"Cannot listen on {host}, port {port}: {reason}. Change --port or --host."
        ) from error
    with bound:
        if not ipaddress.ip_address(bound.getsockname()[0]).is_loopback:
            warn("There are no passwords: anyone who can reach this address can use the page.")
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        app = guarded_app(pages, host, max_bytes)
        return make_server(host, port, app, threaded=True, fd=bound.fileno())


def address(server: BaseWSGIServer) -> str:
    host = f"[{server.host}]" if ":" in server.host else server.host
    return f"http://{host}:{server.socket.getsockname()[1]}/"


def _check_sender(host: str) -> None:
    # Another site could point a name of its own at this machine, but not an address.
    name = urlsplit(f"//{request.host}").hostname or ""
    if name not in ("localhost", host.lower()) and not _is_address(name):
        abort(403, "Open this page by the address that the command printed.")
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        # A browser names the origin of JSON that it sends, so this is some other program.
        by_program = request.origin is None and request.is_json
        if not by_program and (request.origin or "").partition("://")[2] != request.host:
            abort(403, _FOREIGN)
    # Another site may link to a page. It could not read a route's answer, and gets none.
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign and request.path.startswith("/api/"):
        abort(403, _FOREIGN)


def _check_length(max_bytes: int) -> None:
    if request.content_length is None:
        abort(411, "A request must state its length.")
    if request.content_length > max_bytes:
        abort(413, f"A request may hold at most {max_bytes:,} bytes.")


def _refusal(message: str, status: int) -> ResponseReturnValue:
    if request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json":
        return {"error": message}, status
    return render_template("error.html", message=message), status


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
