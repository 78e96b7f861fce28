"""Encyclopedia abstracts: DBpedia's N-Triples and Turtle, or records."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from urllib.parse import unquote

from pyoxigraph import Literal, Quad, RdfFormat, parse

from rejoinder.errors import UserError
from rejoinder.sources.lines import (
    MAX_LINE_CHARACTERS,
    TABLE_SUFFIXES,
    format_suffix,
    opened,
    parse_each,
    read_lines,
    read_records,
    text_field,
)
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally

HEAD_LINES = 100

_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", *TABLE_SUFFIXES)
# The last is the predicate of DBpedia's short abstracts.
_PREDICATES = ("/ontology/abstract", "/property/abstract", "/rdf-schema#comment")
_DIRECTIVE = re.compile(r"\s*@?(prefix|base)\s", re.IGNORECASE)
_TRIPLE = re.compile(r"\s*<\w+:[^>]*>\s*<.*\.\s*$")


def read_abstracts(path: AnyPath, tally: Tally, max_malformed: float) -> Iterator[Row]:
    """Rows of `title` and `abstract`."""
    suffix = format_suffix(path)
    if suffix in _RECORD_SUFFIXES:
        return read_records(path, _record, tally, max_malformed)
    head = [line for _, line in islice(_statement_lines(path), HEAD_LINES)]
    if not head or head[0].lstrip().startswith("{"):
        return read_records(path, _record, tally, max_malformed)
    has_prefixes = any(map(_DIRECTIVE.match, head))
    triple_a_line = sum(bool(_TRIPLE.match(line)) for line in head) > len(head) / 2
    if has_prefixes or (suffix == ".ttl" and not triple_a_line):
        return _abstracts(_turtle(path), tally)
    if triple_a_line or suffix == ".nt":
        # As the dumps are, whatever their extension. A bad line then costs only itself.
        advice = "The file must hold one triple a line."
        lines = parse_each(path, _statement_lines(path), _line, tally, max_malformed, advice)
        return _abstracts(chain.from_iterable(lines), tally)
    raise UserError(
        f"--abstracts {path}: unknown format. The known ones are N-Triples (.nt), Turtle (.ttl), "
        "JSON lines (.jsonl), CSV (.csv, .tsv) and Parquet (.parquet), each perhaps compressed."
    )


def _record(raw: Row) -> Row:
    return {"title": text_field(raw, "title", ""), "abstract": text_field(raw, "abstract")}


def _statement_lines(path: AnyPath) -> Iterator[tuple[int, str]]:
    return (pair for pair in read_lines(path) if not pair[1].lstrip().startswith("#"))


def _line(line: str) -> list[Quad]:
    if len(line) > MAX_LINE_CHARACTERS:
        raise ValueError(f"longer than {MAX_LINE_CHARACTERS:,} characters")
    try:
        # Lenient, since the dumps hold names that are not valid IRIs.
        return list(parse(line.encode(), RdfFormat.TURTLE, lenient=True))
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    except (SyntaxError, MemoryError) as error:  # the second is its limit on a token's length
        raise ValueError(f"not a triple ({str(error).split(': ', 1)[-1][:80]})") from None


def _turtle(path: AnyPath) -> Iterator[Quad]:
    """A statement may span lines, so there is no safe place to go on from after a fault."""
    with opened(path) as raw, io.TextIOWrapper(raw, "utf-8-sig") as file:
        try:
            yield from parse(file, RdfFormat.TURTLE, lenient=True)
        except (SyntaxError, MemoryError, UnicodeError) as error:
            raise UserError(f"{path} is not valid Turtle in UTF-8: {str(error)[:200]}.") from None


def _abstracts(triples: Iterator[Quad], tally: Tally) -> Iterator[Row]:
    for triple in triples:
        text = triple.object
        if not isinstance(text, Literal) or not triple.predicate.value.endswith(_PREDICATES):
            tally.dropped["other_triple"] += 1
        elif (text.language or "en").lower().partition("-")[0] != "en":
            tally.dropped["other_language"] += 1
        else:
            name = str(triple.subject).strip("<>").split("/resource/", 1)[-1]
            yield {"title": unquote(name).replace("_", " "), "abstract": text.value}
