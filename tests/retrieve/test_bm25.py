import json
import math
import shutil

import pyarrow as pa
import pytest

from rejoinder.reply import index
from rejoinder.retrieve import postings
from rejoinder.retrieve.bm25 import Bm25
from rejoinder.retrieve.indexing import build
from rejoinder.retrieve.passage_store import PassageStore
from rejoinder.store.root import Root
from rejoinder.store.tables import read_rows
from rejoinder.text.content import content_stems

NOTES = {
    "ligature": "The \ufb02ood barrier held in the town.",
    "soft": "A refor\u00adestation grant reached the town.",
    "accent": "Bogot\u00e1 closed its avenues on Sundays.",
    "apart": "Zu\u0308rich sold its tram depot.",
    "compound": "The anti-smoking rule came with SARS-2 testing.",
    "joined": "Voters prefer email to letters.",
    "letters": "\u0141\u00f3d\u017a mended the Hauptstra\u00dfe.",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name, text in NOTES.items():
        (folder / f"{name}.txt").write_text(text)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(build, "ROWS_PER_GROUP", 3)
        index(folder, folder / "root")
    return Root(folder / "root")


def retriever(root, settings):
    return Bm25(root, root.current("index"), settings)


@pytest.mark.parametrize(
    ("query", "note"),
    [
        *((query, "ligature") for query in ("floods", "\ufb02ood")),
        *((query, "soft") for query in ("reforestation", "re\u00adforestation")),
        *((query, "accent") for query in ("Bogota", "BOGOT\u00c1", "Bogota\u0301")),
        *((query, "apart") for query in ("Zurich", "Z\u00fcrich")),
        *((query, "compound") for query in ("smoke", "antismoking", "SARS", "sars2")),
        *((query, "joined") for query in ("e-mail", "e\u2011mail")),
        *((query, "letters") for query in ("Lodz", "Hauptstrasse")),
    ],
)
def test_a_word_is_found_in_any_form(root, settings, query, note):
    assert [hit.url for hit in retriever(root, settings).search(query, 5)] == [f"{note}.txt"]


@pytest.mark.parametrize("note", ["accent", "compound", "letters"])
def test_a_hit_keeps_its_sources_spelling(root, settings, note):
    assert retriever(root, settings).search(NOTES[note], 1)[0].text == NOTES[note]


def test_rarity_is_the_idf_and_highest_for_an_unseen_term(root, settings):
    assert retriever(root, settings).rarity("The towns flooded Atlantis") == pytest.approx(
        {"town": math.log(8 / 2.5), "flood": math.log(8 / 1.5), "atlanti": math.log(8 / 0.5)}
    )


def test_passages_are_fetched_by_id_across_row_groups(root):
    phrases = root.current("phrases")
    texts = {row["passage_id"]: row["text"] for row in read_rows(phrases.data)}
    ids = [*sorted(texts, reverse=True), min(texts)]
    assert [p.text for p in PassageStore(phrases).fetch(ids)] == [texts[name] for name in ids]
    with pytest.raises(KeyError):
        PassageStore(phrases).fetch(["f" * 16])


def test_an_index_of_unfolded_stems_finds_what_it_did(root, settings, tmp_path, monkeypatch):
    """As the first release built it: each token's one stem, and no details in the manifest."""
    old = Root(shutil.copytree(root.path, tmp_path / "old"))
    made = old.current("index")
    manifest = json.loads((made.path / "manifest.json").read_text())
    (made.path / "manifest.json").write_text(json.dumps(manifest | {"details": {}}))
    monkeypatch.setattr(postings, "token_terms", lambda token: content_stems([token]))
    rows = list(read_rows(old.current("phrases").data, postings.COLUMNS))
    postings.build_index(made.data, [pa.Table.from_pylist(rows)])
    found = retriever(old, settings).search_all(["Bogot\u00e1", "anti-smoking", "smoking"], 5)
    assert [[hit.url for hit in hits] for hits in found] == [["accent.txt"], ["compound.txt"], []]
