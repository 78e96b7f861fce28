"""Answers that a real server gives only at moments that a test cannot arrange."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rejoinder.retrieve.server import SearchServer

WHOLE = {"hits": "all", "_shards": {"successful": 3, "total": 3}}


@pytest.mark.parametrize(
    "fault",
    [
        {"hits": "some", "_shards": {"successful": 1, "total": 3}},
        WHOLE | {"hits": "some", "timed_out": True},
        {"status": 503, "error": {"type": "search_phase_execution_exception"}},
        {"status": 500, "error": {"type": "node_closed_exception"}},
        {"status": 404, "error": {"type": "search_context_missing_exception"}},
    ],
)
def test_only_the_search_that_fell_short_is_sent_again(fault):
    answers, asked = [[WHOLE, fault], [WHOLE]], []

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])).splitlines()[1::2])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"responses": answers.pop(0)}).encode())

    with HTTPServer(("127.0.0.1", 0), Scripted) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        server = SearchServer(f"http://127.0.0.1:{listener.server_port}", "", 30)
        assert server.each("_msearch", [({}, {"q": 1}), ({}, {"q": 2})]) == [WHOLE, WHOLE]
        listener.shutdown()
    assert asked == [[b'{"q": 1}', b'{"q": 2}'], [b'{"q": 2}']]
