"""Word vectors in GloVe's text format, or word2vec's, which adds a header line."""

import math
import re
from collections.abc import Collection

from rejoinder.errors import UserError
from rejoinder.sources.lines import format_suffix, read_lines, zip_members
from rejoinder.store.paths import AnyPath

_NOTES = re.compile("readme|licen[cs]e", re.IGNORECASE)


def read_vectors(
    path: AnyPath, wanted: Collection[str], zipped_width: int = 300
) -> dict[str, list[float]]:
    """The vectors of the wanted lower-case words. A capitalised entry serves if none is exact.

    `zipped_width` picks the file from a zip of several.
    """
    vectors: dict[str, list[float]] = {}
    width = 0
    for number, line in read_lines(path, vector_member(path, zipped_width)):
        if not width:
            first = line.split()
            if len(first) == 2 and all(map(str.isdecimal, first)):
                width = int(first[1])
                continue
            width = len(first) - 1
        if line.split(maxsplit=1)[0].lower() not in wanted:
            continue
        # From the right, because a few published entries hold spaces: ". . ."
        word, *values = line.strip().rsplit(maxsplit=width)
        if word.lower() in wanted and (word in wanted or word.lower() not in vectors):
            vectors[word.lower()] = _numbers(values, width, f"{path}, line {number}")
    if not vectors:
        raise UserError(
            f"{path} has a vector for none of the {len(wanted):,} words of the vocabulary. "
            "It must be text: on each line a word, then its numbers, with spaces between."
        )
    return vectors


def vector_member(path: AnyPath, width: int) -> str:
    """The file to read in a zip, by a name such as glove.6B.300d.txt. Any other file has none."""
    members = zip_members(path)
    texts = [name for name in members if name.lower().endswith((".txt", ".vec"))] or members
    texts = [name for name in texts if not _NOTES.search(name)]
    if format_suffix(path) == ".bin" or (texts and texts[0].lower().endswith(".bin")):
        raise UserError(
            f"{path} is binary. --vectors takes GloVe or word2vec text, which gensim writes with "
            "save_word2vec_format(binary=False)."
        )
    if len(texts) < 2:
        return "".join(texts)
    fitting = [name for name in texts if re.search(rf"(?<!\d){width}d\b", name.lower())]
    if len(fitting) != 1:
        raise UserError(
            f"{path} holds {', '.join(texts[:8])}. vocabulary.vector_width is {width}, which does "
            "not pick one of them. Set it to the width in a name, or unpack the file to use."
        )
    return fitting[0]


def _numbers(values: list[str], width: int, place: str) -> list[float]:
    try:
        vector = [float(value) for value in values]
    except ValueError as error:
        raise UserError(f"{place}: {error}.") from error
    if not vector or len(vector) != width or not all(map(math.isfinite, vector)):
        raise UserError(f"{place}: expected a word and {width or 'its'} finite numbers.")
    return vector
