"""A debate so far, from a file."""

import io
from itertools import groupby
from pathlib import Path

from rejoinder.config.files import read_text
from rejoinder.errors import UserError
from rejoinder.reply.debate import Turn, turns_of
from rejoinder.sources.json_values import json_items

MAX_BYTES = 4 * 2**20
TEXT_SUFFIXES = (".txt", ".md")


def read_history(path: Path) -> list[Turn]:
    """A JSON array or JSON lines of turns, or text in which blank lines part them."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES // 2**20} MiB for a history.")
    text = read_text(path)
    if path.suffix.lower() in TEXT_SUFFIXES:
        blocks = groupby(text.splitlines(), key=lambda line: not line.strip())
        return turns_of(["\n".join(lines) for blank, lines in blocks if not blank])
    advice = f"A history is JSON, or text in a file that ends in {' or '.join(TEXT_SUFFIXES)}."
    try:
        return turns_of([value for _, value in json_items(io.StringIO(text), MAX_BYTES, False)])
    except EOFError:
        raise UserError(f"{path} is cut short. {advice}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}. {advice}") from None
