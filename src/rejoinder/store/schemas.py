"""Every table's columns, declared once. docs/tables.md says what they mean."""

from typing import Any, TypedDict

import pyarrow as pa

# For raw input, and for code that takes any table. store/rows.py types the rows that are known.
Row = dict[str, Any]

STAGES = (
    "threads",
    "domain",
    "samples",
    "passages",
    "phrases",
    "index",
    "retrieve",
    "examples",
    "vocabulary",
)
DATA_SECTIONS = (*STAGES, "inputs", "tagger", "turns")  # of the settings, which `prepare` uses
SPLITS = ("train", "validation", "test")
STYLES = ("claim", "premise", "filler")
SPECIAL_SPEAKER, AUTHOR, OTHER = range(3)
NO_PASSAGE = ""  # the passage_id of a phrase that came from the debate, or from the user


class Source(TypedDict):
    """What a citation says of a document. What the document does not state is None."""

    url: str  # the link; else `path`; else `path` and the row
    title: str | None
    author: str | None
    outlet: str | None
    date: str | None  # in ISO 8601 where the source's form is not ambiguous
    path: str | None  # of the file, within the folder that was indexed


class ArticleRow(Source):
    article_id: str
    text: str  # a form feed ends a page


class PassageRow(Source):
    passage_id: str
    text: str  # a line break ends a paragraph
    article_id: str
    position: int  # within the article, from 0
    page: int | None  # from 1


class PhraseRow(PassageRow):
    tokens: str
    phrases: list[str]


_text, _int = pa.string(), pa.int32()


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns.items())


def _records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields.items()))


# What the readers give, before any grouping.
RECORDS = _table(
    thread_id=_text,
    id=_text,
    parent_id=_text,
    author=_text,
    title=_text,
    body=_text,
    score=pa.int64(),
    moderator=pa.bool_(),
)
_CITATION = dict.fromkeys(("title", "author", "outlet", "date"), _text)
ARTICLES = _table(article_id=_text, url=_text, text=_text, **_CITATION, path=_text)

THREADS = _table(
    thread_id=_text,
    title=_text,
    post=_text,
    comments=_records(
        id=_text,
        parent_id=_text,
        text=_text,
        score=pa.int64(),
        delta=pa.bool_(),
        speaker=_int,
        kind=_text,
        quotes=pa.list_(_text),
        quote_places=pa.list_(_int),
    ),
)
DOMAIN = _table(
    thread_id=_text,
    title=_text,
    in_domain=pa.bool_(),
    round=_int,
    probabilities=pa.list_(pa.float64()),
)
SAMPLES = _table(
    sample_id=_text,
    thread_id=_text,
    comment_id=_text,
    context_id=_text,
    split=_text,
    title=_text,
    post=_text,
    history=_records(speaker=_int, text=_text),
    depth=_int,
    target=_text,
)
# Tables from the first release lack these columns, which are then read as null.
_ORIGIN = {"article_id": _text, "position": _int, **_CITATION, "page": _int, "path": _text}
PASSAGES = _table(passage_id=_text, url=_text, text=_text, **_ORIGIN)
PHRASES = _table(
    passage_id=_text, url=_text, text=_text, tokens=_text, phrases=pa.list_(_text), **_ORIGIN
)
HITS = _records(passage_id=_text, score=pa.float64())
RETRIEVE = _table(sample_id=_text, split=_text, query_source=_text, hits=HITS)
EXAMPLES = _table(
    sample_id=_text,
    thread_id=_text,
    context_id=_text,
    split=_text,
    query_source=_text,
    depth=_int,
    post=_text,
    history=_records(speaker=_int, tokens=_text),
    passages=_records(passage_id=_text, tokens=_text),
    bank=_records(passage_id=_text, tokens=_text),
    sentences=_records(tokens=_text, style=_text, selected=pa.list_(_int), wording=_text),
)
VOCABULARY = _table(
    id=_int, token=_text, count=pa.int64(), target_count=pa.int64(), vector=pa.list_(pa.float32())
)
_texts = pa.list_(_text)
OUTPUTS = _table(
    sample_id=_text,
    text=_text,
    sentences=_records(
        text=_text, style=_text, phrases=_texts, passage_ids=_texts, kind=_text, lead=_text
    ),
    passage_ids=_texts,
    keyphrases=_texts,
    evidence=_records(
        passage_id=_text, url=_text, text=_text, phrases=_texts, **_CITATION, page=_int
    ),
    bank=_texts,
    notes=_texts,
    plan=_texts,
)
EXPORTED = _table(
    id=_text,
    thread_id=_text,
    context_id=_text,
    title=_text,
    post=_text,
    history=_records(speaker=_text, text=_text),
    evidence=_records(text=_text, url=_text, **_CITATION, page=_int),
    evidence_query=_text,
    target=_text,
)
SCORES = _table(sample_id=_text, thread_id=_text, depth=_int)  # Each score adds a column.

TABLES = {
    "threads": THREADS,
    "domain": DOMAIN,
    "samples": SAMPLES,
    "passages": PASSAGES,
    "phrases": PHRASES,
    "retrieve": RETRIEVE,
    "examples": EXAMPLES,
    "vocabulary": VOCABULARY,
}
