"""A debate so far, from a file."""

from itertools import groupby
from pathlib import Path
from typing import Any

from rejoinder.config.files import read_text
from rejoinder.corpus.opinions import turns_of
from rejoinder.errors import UserError
from rejoinder.records import Turn
from rejoinder.sources.json_values import json_value

MAX_BYTES = 4 * 2**20
TEXT_SUFFIXES = (".txt", ".md")


def read_history(path: Path) -> list[Turn]:
    """A JSON array or JSON lines of turns, or text in which blank lines part them."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES // 2**20} MiB for a history.")
    text = read_text(path)
    if path.suffix.lower() in TEXT_SUFFIXES:
        return turns_of(_text_turns(text))
    if text.lstrip().startswith("["):
        return turns_of(_json(str(path), text))
    lines = enumerate(text.split("\n"), start=1)
    return turns_of([_json(f"{path}, line {n},", line) for n, line in lines if line.strip()])


def _json(place: str, text: str) -> Any:
    try:
        return json_value(text)
    except ValueError as error:
        raise UserError(
            f"{place} is {error}. A history is a JSON array, JSON lines, or text in a file that "
            f"ends in {' or '.join(TEXT_SUFFIXES)}."
        ) from None


def _text_turns(text: str) -> list[str]:
    """A quotation belongs with the paragraph that answers it."""
    turns, quoting = list[list[str]](), False
    for blank, lines in groupby(text.splitlines(), key=lambda line: not line.strip()):
        if not blank:
            if not quoting:
                turns.append([])
            turns[-1].append(block := "\n".join(lines))
            quoting = block.lstrip().startswith(">")
    return ["\n\n".join(blocks) for blocks in turns]
