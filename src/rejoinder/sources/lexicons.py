"""The word lists that pick a corpus: a domain's lexicon, and toxic words."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import distribution
from importlib.resources.abc import Traversable
from pathlib import Path

from rejoinder.config.data_settings import SampleSettings
from rejoinder.config.files import read_text, read_toml
from rejoinder.errors import UserError
from rejoinder.text.wordlist import WordList

_PACKAGED_TOXIC_LIST = "glin_profanity/data/dictionaries/english.json"


@dataclass(frozen=True)
class Lexicon:
    inside: WordList
    outside: WordList

    def label(self, text: str) -> bool | None:
        """Whether the text is in the domain; None if it has words of both lists, or of neither."""
        inside, outside = bool(self.inside.find(text)), bool(self.outside.find(text))
        return None if inside == outside else inside


def load_lexicon(path: Traversable) -> Lexicon:
    table = read_toml(path)
    for key in ("inside", "outside"):
        if not table.get(key) or not isinstance(table[key], list):
            raise UserError(f"{path} needs `{key}`, a list of words.")
    return Lexicon(WordList(map(str, table["inside"])), WordList(map(str, table["outside"])))


def toxic_list_path(settings: SampleSettings) -> Path:
    if settings.toxic_list:
        return Path(settings.toxic_list).expanduser()
    return Path(str(distribution("glin-profanity").locate_file(_PACKAGED_TOXIC_LIST)))


def load_toxic_list(settings: SampleSettings) -> WordList:
    """A user's list has its entries on separate lines, or between commas, semicolons or tabs."""
    text = read_text(toxic_list_path(settings))
    entries = re.split(r"[\n,;\t]", text) if settings.toxic_list else json.loads(text)["words"]
    allowed = {word.lower() for word in settings.toxic_allowed}
    return WordList({entry.strip(" \"'").lower() for entry in entries} - allowed)
