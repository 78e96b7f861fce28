import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict

import pytest

from rejoinder.reply import Turn
from rejoinder.web.replying import MAX_REQUEST_BYTES, MAX_WAITING, reply_pages
from rejoinder.web.server import guarded_app
from support.replies import OPINION


@pytest.fixture
def post(replier):
    app = guarded_app(reply_pages(replier), "127.0.0.1", MAX_REQUEST_BYTES)
    return lambda **request: app.test_client().post("/api/reply", **request)


def test_the_route_gives_the_apis_reply(post, replier):
    edits = {"pin": ["carbon tax"], "ban": ["the"]}
    history = [{"speaker": "other", "text": "Shops would close."}]
    given = {"opinion": OPINION, "history": history, "styles": {"1": "claim"}, "system": None}
    expected = replier.reply(OPINION, [Turn(**history[0])], styles={1: "claim"}, **edits)
    assert post(json=given | edits).json == json.loads(json.dumps(asdict(expected)))


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "not JSON"),
        (b'"\xff"', 400, "not UTF-8"),
        (b"[]", 400, "must be a JSON object"),
        (b"{}", 400, "The opinion is empty"),
        (b'{"opinon": "a"}', 400, "Did you mean 'opinion'"),
        (b'{"opinion": 1}', 400, "`opinion` must be a text"),
        (b'{"opinion": "a", "pin": [1]}', 400, "`pin` must be a list of texts"),
        (b'{"opinion": "a", "history": [[]]}', 400, "Turn 1 must be"),
        (b'{"opinion": "a", "styles": {"first": "claim"}}', 400, "sentences' numbers"),
        pytest.param(b" " * (MAX_REQUEST_BYTES + 1), 413, "at most 4,194,304", id="long"),
    ],
)
def test_a_bad_request_gets_its_reason_as_json(post, body, status, message):
    answer = post(data=body, content_type="application/json")
    assert (answer.status_code, message in answer.json["error"]) == (status, True)


def test_another_sites_page_is_refused(post):
    assert post(json={"opinion": OPINION}, headers={"Origin": "http://a.test"}).status_code == 403
    assert post(data=json.dumps({"opinion": OPINION})).status_code == 403


def test_one_request_too_many_is_refused_at_once(post, replier):
    asked = {"opinion": OPINION, "system": "retrieval"}
    with ThreadPoolExecutor(MAX_WAITING + 1) as pool:
        with replier._lock:
            sent = [pool.submit(post, json=asked) for _ in range(MAX_WAITING + 1)]
            assert next(as_completed(sent, 60)).result().status_code == 503
        assert sorted(s.result().status_code for s in sent) == [200] * MAX_WAITING + [503]
    assert post(json=asked).status_code == 200
