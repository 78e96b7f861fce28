import math
import random

import pyarrow as pa
import pytest

from rejoinder.retrieve.compiled import STEPS, WINDOW, CompiledIndex
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.postings import build_index
from rejoinder.retrieve.queries import best_hits, queries
from rejoinder.store.tables import chunked

WORDS = [f"w{a}{b}x" for a in "bcdfg" for b in "hklmn"]


@pytest.fixture(params=[PassageIndex, CompiledIndex])
def index_of(request, tmp_path):
    def build(texts, rows_per_table=7):
        rows = ({"passage_id": f"{n:016x}", "tokens": text} for n, text in texts)
        build_index(tmp_path, map(pa.Table.from_pylist, chunked(rows, rows_per_table)))
        return request.param(tmp_path)

    return build


def bm25(documents, document, query, k1=1.2, b=0.75):
    mean = sum(map(len, documents)) / len(documents)
    score = 0
    for term in query:
        holding, uses = sum(term in other for other in documents), document.count(term)
        rarity = math.log(1 + (len(documents) - holding + 0.5) / (holding + 0.5))
        score += rarity * uses * (k1 + 1) / (uses + k1 * (1 - b + b * len(document) / mean))
    return score


def test_the_top_three_are_those_of_the_formula(index_of):
    rng = random.Random(0)
    documents = [rng.choices(WORDS, range(1, 26), k=rng.randint(3, 30)) for _ in range(60)]
    index = index_of(enumerate(map(" ".join, documents)))
    for _ in range(20):
        query = rng.sample(WORDS, 5)
        scores = [bm25(documents, document, query) for document in documents]
        hits = index.search(" ".join(query), 3)
        best = pytest.approx(sorted(scores, reverse=True)[:3], abs=1e-3)
        assert [hit["score"] for hit in hits] == best
        assert [scores[int(hit["passage_id"], 16)] for hit in hits] == best


def test_ties_go_to_the_lowest_ids_in_any_order_of_indexing(index_of):
    index = index_of([(n, "wages rose") for n in range(50, 0, -1)])
    assert [int(hit["passage_id"], 16) for hit in index.search("wage", 3)] == [1, 2, 3]
    assert index.search("absent", 3) == []


def test_hits_and_ties_are_found_at_the_edges_of_windows(index_of):
    rare = [0, WINDOW - 1, WINDOW, 2 * WINDOW]
    top = 2**64 - 1
    texts = [(top - n, "taxes rose" if n in rare else "wages rose") for n in range(2 * WINDOW + 1)]
    index = index_of(texts, 3000)
    found = [top - int(hit["passage_id"], 16) for hit in index.search("rose tax", 6)]
    assert found == [*reversed(rare), 2 * WINDOW - 1, 2 * WINDOW - 2]
    assert len(index.search("tax", 2**31 - 1)) == len(rare)


def test_a_stem_that_every_passage_holds_is_a_hit_though_it_scores_nothing(index_of):
    index = index_of(enumerate(["wages"] * 20_000), 20_000)
    assert index.search("wage", 1) == [{"passage_id": "0" * 16, "score": 0}]


def test_long_passages_share_a_length_as_in_lucene(index_of):
    """It stores 39 as it is, 40 and 41 as 40, and 42 as 42."""
    index = index_of([(n, "wages" + " rose" * (n - 1)) for n in (39, 40, 41, 42)])
    first, second, third, fourth = (hit["score"] for hit in index.search("wage", 4))
    assert first > second == third > fourth


@pytest.mark.parametrize("texts", [["of the", ""], ["of the", "", "wages"]])
def test_passages_need_no_content_word(index_of, texts):
    index = index_of(enumerate(texts), 2)
    assert len(index.search("wage", 3)) == texts.count("wages")


def test_a_sentence_needs_six_content_words_and_four_distinct(settings):
    text = (
        "The wages of workers rose in cities and towns. "
        "Taxes, taxes, taxes hurt and hurt farmers. "
        "Wages of young workers rose in cities and towns."
    )
    assert queries(text, settings.retrieve) == ["citi rose town wage worker young"]


def test_merged_hits_keep_each_passages_best_score():
    hits = [{"passage_id": p, "score": s} for p, s in [("a", 1), ("b", 2), ("a", 3), ("c", 0)]]
    assert best_hits(hits, 2) == [{"passage_id": "a", "score": 3}, {"passage_id": "b", "score": 2}]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Three windows of passages, with common words and rare ones, and some that tie."""
    rng = random.Random(1)
    words = [f"{word}{other}" for word in WORDS for other in WORDS]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [" ".join(rng.choices(words, weights, k=rng.randint(1, 9))) for _ in range(WINDOW)]
    texts += [" ".join(rng.sample(words, 128)) for _ in range(200)]
    texts = rng.sample(texts * 2, 2 * len(texts))
    ids = [f"{rng.getrandbits(64):016x}" for _ in texts]
    folder = tmp_path_factory.mktemp("large")
    build_index(folder, [pa.table({"passage_id": ids, "tokens": texts})])
    asked = [" ".join(rng.choices(words, weights, k=rng.randint(1, 20))) for _ in range(100)]
    return folder, [
        *asked,
        "",
        "unknown",
        " ".join([max(texts, key=len)] * 2),
        " ".join(words[:1] * 200),
    ]


@pytest.mark.parametrize("limit", [1, 3, 500])
def test_both_searches_give_the_same_hits_and_scores(large, limit):
    folder, asked = large
    expected = PassageIndex(folder).search_all(asked, limit)
    assert max(map(len, expected)) == limit
    assert expected[-1][0]["score"] > 255 / STEPS < expected[-2][0]["score"]  # more than a byte
    assert CompiledIndex(folder).search_all(asked, limit) == expected


def test_a_query_finds_the_same_alone_as_among_others(large):
    index, asked = CompiledIndex(large[0]), large[1]
    assert [index.search(query, 3) for query in asked] == index.search_all(asked, 3)
    assert index.search_all([], 3) == []
