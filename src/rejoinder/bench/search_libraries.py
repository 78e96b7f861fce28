"""The embedded index beside bm25s and tantivy, on a root's passages.

Each builds an index on disk from the same tokens, on one thread, and answers the same queries.
Times are CPU seconds. bm25s and tantivy are among the `dev` dependencies.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from rejoinder.retrieve.compiled import CompiledIndex
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.postings import COLUMNS, build_index
from rejoinder.retrieve.queries import K1, B, index_terms, whole_query
from rejoinder.store.root import Root
from rejoinder.store.tables import pieces, read_piece
from rejoinder.text.content import content_stem
from rejoinder.text.terms import token_terms

LIMITS = (10, 500)
QUERY_TOKENS = 25  # about a sentence

Search = Callable[[Sequence[str], int], list[list[str]]]  # from queries and a limit to ids of hits
Builder = Callable[[Path, Sequence[pa.Table]], Search]


def measure(root: Root, queries: int) -> dict[str, dict[str, float]]:
    """A query is the start of a passage. `same_top` is the share of our top 10 that it finds."""
    tables = [read_piece(p, COLUMNS) for p in pieces(root.require("phrases", "index PATH").data)]
    texts = _column(tables, "tokens")
    starts = (text.split()[:QUERY_TOKENS] for text in texts[:: max(len(texts) // queries, 1)])
    asked = list(filter(None, (whole_query(" ".join(tokens)) for tokens in starts)))[:queries]
    pa.array([])  # the first call imports pandas, which no library should be charged for
    figures, tops = {}, {}
    for name, build in BUILDERS.items():
        token_terms.cache_clear()
        content_stem.cache_clear()
        with TemporaryDirectory() as folder:
            started = time.process_time()
            search = build(Path(folder), tables)
            found = {"build_s": time.process_time() - started}
            found["megabytes"] = sum(f.stat().st_size for f in Path(folder).iterdir()) / 1e6
            tops[name] = list(map(set, search(asked, LIMITS[0])))  # this also compiles
            found |= {f"top{n}_queries_per_s": _rate(search, asked, n) for n in LIMITS}
        shared = sum(len(a & b) for a, b in zip(tops["embedded"], tops[name], strict=True))
        found["same_top"] = shared / sum(map(len, tops["embedded"]))
        figures[name] = {key: round(value, 3) for key, value in found.items()}
    return figures


def _rate(search: Search, asked: Sequence[str], limit: int) -> float:
    started = time.process_time()
    search(asked, limit)
    return len(asked) / (time.process_time() - started)


def _column(tables: Sequence[pa.Table], name: str) -> list[str]:
    return [value for table in tables for value in table[name].to_pylist()]


def _ours(kind: type[PassageIndex]) -> Builder:
    def build(folder: Path, tables: Sequence[pa.Table]) -> Search:
        build_index(folder, tables)
        index = kind(folder)
        return lambda asked, limit: [
            [hit["passage_id"] for hit in hits] for hits in index.search_all(asked, limit)
        ]

    return build


def _bm25s(folder: Path, tables: Sequence[pa.Table]) -> Search:
    from bm25s import BM25

    ids, index = _column(tables, "passage_id"), BM25(k1=K1, b=B, method="lucene")
    terms = [index_terms(text).split() for text in _column(tables, "tokens")]
    index.index(terms, show_progress=False)
    index.save(folder, show_progress=False)

    def search(asked: Sequence[str], limit: int) -> list[list[str]]:
        split = [query.split() for query in asked]
        found = index.retrieve(split, k=min(limit, len(ids)), show_progress=False)
        return [[ids[place] for place in places] for places in found.documents.tolist()]

    return search


def _tantivy(folder: Path, tables: Sequence[pa.Table]) -> Search:
    import tantivy

    fields = tantivy.SchemaBuilder()
    fields.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    fields.add_unsigned_field("place", fast=True)
    index = tantivy.Index(schema := fields.build(), str(folder))
    writer = index.writer(heap_size=10**9, num_threads=1)
    for place, text in enumerate(_column(tables, "tokens")):
        document = tantivy.Document(terms=index_terms(text))
        document.add_unsigned("place", place)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    ids, searcher = _column(tables, "passage_id"), index.searcher()

    def search(query: str, limit: int) -> list[str]:
        terms = [tantivy.Query.term_query(schema, "terms", term, "freq") for term in query.split()]
        either = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        hits = [address for _, address in searcher.search(either, limit, count=False).hits]
        return [ids[int(place or 0)] for place in searcher.fast_field_values("place", hits)]

    return lambda asked, limit: [search(query, limit) for query in asked]


BUILDERS: dict[str, Builder] = {
    "embedded": _ours(PassageIndex),
    "embedded, compiled": _ours(CompiledIndex),
    "bm25s": _bm25s,
    "tantivy": _tantivy,
}
