import re
from contextlib import closing
from dataclasses import replace

import pytest

from rejoinder.errors import UserError
from rejoinder.evaluate.study.ratings import Ratings
from rejoinder.web.rating import rating_pages
from rejoinder.web.server import MAX_REQUEST_BYTES, guarded_app, listen
from support.studies import SYSTEMS, questions, small_study

STUDY = small_study()
OWN = {"Origin": "http://localhost"}
FIRST = "/threads/1?rater=ann"
FIELD = ".".join(questions(STUDY.threads[0])[0])


@pytest.fixture
def ratings(tmp_path):
    return Ratings(tmp_path)


def client_of(study, ratings):
    return guarded_app(rating_pages(study, ratings), "127.0.0.1").test_client()


@pytest.fixture
def client(ratings):
    return client_of(STUDY, ratings)


def test_the_page_is_the_same_whichever_system_wrote_which_reply(client, ratings):
    thread = STUDY.threads[0]
    swapped = [
        replace(candidate, systems=[system])
        for candidate, system in zip(thread.candidates[::-1], SYSTEMS, strict=True)
    ]
    other = replace(STUDY, threads=[replace(thread, candidates=swapped), STUDY.threads[1]])
    page = client.get(FIRST).text
    assert "Roads cost money." in page
    assert page == client_of(other, ratings).get(FIRST).text
    assert not [word for word in (*SYSTEMS, "secret") if word in page.lower()]


def test_each_rater_has_an_order_of_their_own(client):
    def order(rater):
        return tuple(re.findall(r'<h2 id="(\w+)"', client.get(f"/threads/1?rater={rater}").text))

    assert order("ann") == order("ANN")
    assert len({order(f"rater{n}") for n in range(40)}) == 6


def test_the_form_works_without_a_script_and_resumes_at_the_first_gap(client, ratings):
    def submit(number):
        form = {".".join(question): "3" for question in questions(STUDY.threads[number - 1])}
        return client.post(f"/threads/{number}?rater=ann&next=", data=form, headers=OWN).location

    assert submit(2) == "/resume?rater=ann"
    assert client.post(FIRST, data={FIELD: "5"}, headers=OWN).status_code == 204
    assert client.get("/resume?rater=Ann").location == FIRST
    assert submit(1) == "/threads/2?rater=ann"
    assert "Thank you" in client.get("/resume?rater=ann").text
    assert list(ratings.of("ann").values()) == [3] * 18


@pytest.mark.parametrize(
    ("path", "form", "headers", "status"),
    [
        (FIRST, {FIELD: "3"}, {}, 403),
        (FIRST, {FIELD: "3"}, {"Origin": "null"}, 403),
        (FIRST, {FIELD: "3"}, {"Origin": "http://localhost:81"}, 403),
        (FIRST, {FIELD: "3"}, {"Origin": "http://other.test"}, 403),
        (FIRST, {FIELD: "3"}, {"Origin": "http://other.test", "Host": "other.test"}, 403),
        (FIRST, {FIELD: "3" * MAX_REQUEST_BYTES}, OWN, 413),
        (FIRST, {FIELD: "3"}, OWN | {"Transfer-Encoding": "chunked"}, 411),
        (FIRST, {FIELD: "6"}, OWN, 400),
        (FIRST, {FIELD: "3", "c1.coherence": "3"}, OWN, 400),
        ("/threads/2?rater=ann", {FIELD: "3"}, OWN, 400),
        ("/threads/0?rater=ann", {FIELD: "3"}, OWN, 404),
        ("/threads/3?rater=ann", {FIELD: "3"}, OWN, 404),
        ("/threads/1", {FIELD: "3"}, OWN, 400),
    ],
)
def test_a_bad_or_foreign_request_saves_nothing(client, ratings, path, form, headers, status):
    assert client.post(path, data=form, headers=headers).status_code == status
    assert ratings.by_rater() == {}


def test_no_other_site_can_read_or_frame_the_page(client):
    assert client.get(FIRST, headers={"Host": "other.test"}).status_code == 403
    page = client.get(FIRST, headers={"Host": "[::1]:8072"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_an_answer_that_cannot_be_written_is_not_acknowledged(client, tmp_path, capsys):
    (tmp_path / "ratings").write_text("a file where the folder belongs")
    assert client.post(FIRST, data={FIELD: "3"}, headers=OWN).status_code == 500
    assert "ratings" in capsys.readouterr().err


def test_a_port_in_use_is_named(ratings):
    with closing(listen(rating_pages(STUDY, ratings), "127.0.0.1", 0).socket) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"port {port}: Address already in use"):
            listen(rating_pages(STUDY, ratings), "127.0.0.1", port)
