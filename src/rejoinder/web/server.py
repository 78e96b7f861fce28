"""What every local page shares: the guards round it, and the server that runs it."""

import ipaddress
import logging
import socket
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from rejoinder.errors import UserError
from rejoinder.progress import warn

MAX_REQUEST_BYTES = 16 * 1024

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # so that the Back button shows what is saved now
}


def guarded_app(pages: Blueprint, host: str) -> Flask:
    """An app that no other site's page can read, frame or post to."""
    app = Flask(__package__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.register_blueprint(pages)

    @app.before_request
    def guard() -> None:
        # Another site could point a name of its own at this machine, but not an address.
        name = urlsplit(f"//{request.host}").hostname or ""
        if name not in ("localhost", host.lower()) and not _is_address(name):
            abort(403, "Open this page by the address that the command printed.")
        if request.method == "POST":
            if (request.origin or "").partition("://")[2] != request.host:
                abort(403, "Only this server's own pages may post to it.")
            if request.content_length is None:
                abort(411, "A request must state its length.")
            if request.content_length > MAX_REQUEST_BYTES:
                abort(413, f"A request may hold at most {MAX_REQUEST_BYTES:,} bytes.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return render_template("error.html", message=error.description), error.code or 500

    @app.errorhandler(OSError)
    @app.errorhandler(UserError)
    def report(error: Exception) -> tuple[str, int]:
        warn(str(error))
        message = "The server cannot use its files. Its terminal says why."
        return render_template("error.html", message=message), 500

    return app


def listen(pages: Blueprint, host: str, port: int) -> BaseWSGIServer:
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
        return make_server(host, port, guarded_app(pages, host), threaded=True, fd=bound.fileno())


def address(server: BaseWSGIServer) -> str:
    host = f"[{server.host}]" if ":" in server.host else server.host
    return f"http://{host}:{server.socket.getsockname()[1]}/"


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
