import io
import json
import shutil

import docx
import pytest
from markdown_it import MarkdownIt

from rejoinder.progress import bar
from rejoinder.reply import Replier, index
from rejoinder.web.documents import MAX_FILES, MAX_MEGABYTES
from rejoinder.web.replying import MAX_REQUEST_BYTES, MAX_WAITING, reply_pages
from rejoinder.web.server import guarded_app
from support.pages import held_up, quick_replier
from support.replies import SCRIPT_URL
from support.studies import MARKUP

OWN = {"Origin": "http://localhost"}
TRAMS = {"opinion": "Free trams work"}
FERRIES = b"Night ferries carried fewer passengers than the harbour office had hoped for."
SAVED = "/api/debates/0123456789abcdef"


def client_of(replier):
    return guarded_app(reply_pages(replier), "127.0.0.1", MAX_REQUEST_BYTES).test_client()


@pytest.fixture
def client(root):
    return client_of(quick_replier(root))


def streamed(client, asked):
    with client.post("/api/reply/stream", json=asked) as answer:
        return [json.loads(line) for line in answer.text.splitlines()]


def upload(client, *files):
    sent = [(io.BytesIO(content), name) for name, content in files]
    return client.post("/api/documents", data={"files": sent}, headers=OWN)


def names(answer):
    return [document["name"] for document in answer.json["documents"]]


def debate_on(text, reply=None):
    return {"rounds": [{"text": text, "reply": reply, "added": []}]}


def test_a_stream_grows_into_the_reply_or_says_why_not(client):
    *drafts, end = streamed(client, TRAMS)
    assert [len(draft["reply"]["sentences"]) for draft in drafts] == [1, 2, 3]
    assert (drafts[-1]["reply"], end) == (
        client.post("/api/reply", json=TRAMS).json,
        {"done": True},
    )
    assert streamed(client, {"opinion": "A tram breaks"})[1:] == [{"error": "It broke off."}]
    refused = client.post("/api/reply/stream", json={"opinion": "Zebras"})
    assert (refused.status_code, refused.json) == (400, {"error": "Nothing bears on that."})


def test_a_slow_reply_holds_up_nothing_else_and_an_abandoned_one_lets_go(client, root):
    with held_up(root), client.post("/api/reply/stream", json=TRAMS):
        found = client.post("/api/evidence", json=TRAMS).json
        assert found["for"][0]["text"] == "Repairs to the old depot were put off for two years."
        assert found["against"][0]["text"] in found["against"][0]["passage"]
        assert upload(client, ("ferries.txt", FERRIES)).status_code == 200
        assert client.get("/").status_code == 200
    for _ in range(MAX_WAITING):
        client.post("/api/reply/stream", json=TRAMS).close()
    assert streamed(client, TRAMS)[-1] == {"done": True}


def test_the_newest_bar_is_told(client):
    with bar("outer"), bar("Downloading", 90) as progress:
        progress.show(30)
        assert client.get("/api/progress").json == {"label": "Downloading", "done": 30, "total": 90}
    assert client.get("/api/progress").json == {}


def test_a_tab_cannot_save_over_anothers_change(client, root):
    def save(text, revision, tab):
        change = {"debate": debate_on(text) | {"draft": "so"}, "revision": revision, "tab": tab}
        return client.put(SAVED, json=change)

    assert save("One", 0, "a").json == {"revision": 1}
    assert save("Two", 0, "a").json == {"revision": 2}
    assert save("Three", 1, "b").status_code == 409
    assert save("Two", 1, "b").json == {"revision": 2}
    assert client_of(Replier(root)).get(SAVED).json["debate"]["draft"] == "so"
    (root / "page/debates" / f"{'f' * 16}.json").write_text("{")
    assert [saved["title"][:11] for saved in client.get("/api/debates").json] == [
        "Two",
        "Cannot read",
    ]
    assert client.put(SAVED, json={"debate": {"rounds": []}}).status_code == 400
    assert client.get("/api/debates/..").status_code == 404
    client.delete(SAVED, headers=OWN)
    assert client.get(SAVED).status_code == 404


@pytest.mark.parametrize(
    "route",
    [
        "POST /api/reply/stream",
        "POST /api/evidence",
        "POST /api/export/md",
        "POST /api/documents",
        "GET /api/documents",
        "DELETE /api/documents/a.txt",
        "GET /api/debates",
        f"PUT {SAVED}",
        f"DELETE {SAVED}",
    ],
)
def test_another_sites_page_can_call_no_route(client, route):
    method, path = route.split()
    headers = {"Origin": "http://a.test", "Sec-Fetch-Site": "cross-site"}
    assert client.open(path, method=method, json={}, headers=headers).status_code == 403


def test_markup_stays_text_in_both_exports(client):
    odd = f"1. # {MARKUP} [a](javascript:b) ![c](d) *e* `f` &amp; | g \\"
    web = {
        "passage_id": "a",
        "url": "https://example.org/a>b",
        "text": odd,
        "title": odd,
        "page": 2,
    }
    other = {"passage_id": "b", "url": SCRIPT_URL, "text": ""}
    sentences = [
        {"text": odd, "kind": "reasoning", "sources": []},
        {"text": odd, "kind": "quote", "sources": [web], "lead": odd},
        {"text": "(So\x1b.)", "kind": "supported", "sources": [other, web]},
    ]
    debate = debate_on(odd, {"sentences": sentences, "notes": [odd], "answered": [odd, odd]})
    reply = f"{odd} {odd} “{odd}” [1] (So .) [2] [1]"
    shown = [odd, "The opinion", odd, "Reply", reply, odd, "Sources"]
    sources = [f"“{odd}”, page 2. {web['url']}", SCRIPT_URL]

    word = docx.Document(io.BytesIO(client.post("/api/export/docx", json=debate).data))
    assert [paragraph.text for paragraph in word.paragraphs] == [*shown, *sources]
    parsed = MarkdownIt().parse(client.post("/api/export/md", json=debate).text)
    lines = [token.children for token in parsed if token.type == "inline"]
    assert ["".join(part.content for part in line) for line in lines] == [*shown, *sources]
    marked = [(part.type, part.attrs) for line in lines for part in line if part.type != "text"]
    assert marked == [("link_open", {"href": "https://example.org/a%3Eb"}), ("link_close", {})]


def test_an_upload_joins_the_documents_and_outlives_the_next_index(client, root, indexed):
    assert names(upload(client, ("a.txt", FERRIES), ("b.pdf", b"no"))) == [
        "b.pdf",
        "a.txt",
        "news.jsonl",
    ]
    assert "a (2).txt" in names(upload(client, ("a.txt", FERRIES), ("a.txt", b"Other words here.")))
    index(indexed.parent / "news.jsonl", root)
    ferries = {"opinion": "Night ferries", "system": "retrieval"}
    assert client.post("/api/reply", json=ferries).json["evidence"][0]["url"] == "a.txt"
    assert "a.txt" not in names(client.delete("/api/documents/a.txt", headers=OWN))
    assert client.post("/api/reply", json=ferries).status_code == 400
    assert client.post("/api/reply", json=TRAMS).status_code == 200
    assert client.delete("/api/documents/news.jsonl", headers=OWN).status_code == 400


def test_an_upload_stays_in_its_folder_and_within_the_limits(client, root, tmp_path):
    paths = ["../../../up.txt", f"{tmp_path}/up.txt", r"..\\..\\up.txt"]
    assert upload(client, *((path, FERRIES) for path in paths)).status_code == 200
    for name in ("..", ".hidden.txt", "run.py", "", "a" * 300 + ".txt"):
        assert upload(client, ("fine.txt", FERRIES), (name, FERRIES)).status_code == 400
    assert upload(client, *[("a.txt", FERRIES)] * (MAX_FILES + 1)).status_code == 400
    assert upload(client, ("a.txt", bytes((MAX_MEGABYTES + 1) * 2**20))).status_code == 413
    assert list(tmp_path.rglob("*.txt")) == [root / "page/uploads/up.txt"]


def test_an_upload_never_costs_the_index_its_other_documents(root, tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "ferries.txt").write_bytes(FERRIES)
    index(own, root)
    shutil.rmtree(own)
    client = client_of(Replier(root))
    assert "no such file" in upload(client, ("a.txt", FERRIES)).json["error"]
    (root / "holdings.json").unlink()  # as after `prepare`
    assert "made by `rejoinder prepare`" in upload(client, ("a.txt", FERRIES)).json["error"]
    assert names(client.get("/api/documents")) == ["ferries.txt"]
    assert not list(root.rglob("a.txt"))


def test_ones_own_documents_replace_the_demos(root_copy):
    client = client_of(Replier(root_copy))
    assert client.get("/api/documents").json["demo"]
    assert names(upload(client, ("a.txt", FERRIES))) == ["a.txt"]
    reply = client.post("/api/reply", json={"opinion": "Night ferries", "system": "retrieval"}).json
    assert (reply["text"], "made up" in str(reply["notes"])) == (FERRIES.decode(), False)
    assert "Add another" in client.delete("/api/documents/a.txt", headers=OWN).json["error"]
