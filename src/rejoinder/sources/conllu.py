"""Tagged sentences in CoNLL-U, to train a tagger on."""

from collections.abc import Iterator

from rejoinder.errors import UserError
from rejoinder.sources.lines import read_lines
from rejoinder.store.paths import AnyPath
from rejoinder.store.schemas import Row

_ID, _WORD, _PENN_TAG, _COLUMNS = 0, 1, 4, 10


def read_conllu(path: AnyPath) -> Iterator[Row]:
    """Each sentence as `words` and `tags`, without word ranges (3-4) or empty nodes (8.1)."""
    words: list[str] = []
    tags: list[str] = []
    for number, line in read_lines(path):
        if line.startswith("#"):
            continue
        columns = [column.strip() for column in line.strip().split("\t")]
        if len(columns) != _COLUMNS:
            raise UserError(f"{path}, line {number}: CoNLL-U has ten columns, with tabs between.")
        if not columns[_ID].isdecimal():
            continue
        if columns[_PENN_TAG] == "_":
            raise UserError(f"{path}, line {number}: column 5 must hold a Penn Treebank tag.")
        if columns[_ID] == "1" and words:
            yield {"words": words, "tags": tags}
            words, tags = [], []
        words.append(columns[_WORD])
        tags.append(columns[_PENN_TAG].upper())
    if not words:
        raise UserError(f"{path} holds no tagged sentence.")
    yield {"words": words, "tags": tags}
