"""An opinion and the debate so far, cleaned as a thread's post and comments are."""

import re
from collections.abc import Sequence
from typing import Any

from rejoinder.errors import UserError
from rejoinder.records import Debate, Speaker, Turn
from rejoinder.store.schemas import AUTHOR, OTHER
from rejoinder.text.clean import paragraphs, plain_line

MAX_CHARACTERS = 50_000  # of the opinion, and of each turn. Reddit allows a post 40,000
MAX_TURNS = 1000

_SPELLINGS: dict[str, Speaker] = {
    "author": "author",
    "other": "other",
    str(AUTHOR): "author",
    str(OTHER): "other",
}
_SPEAKER_KEY = re.compile(r"(speaker|author|user)([ _-]?(name|id))?|name|role|side|from|by|who")
_HEADING = re.compile(r"^#+ ")
_TITLED = re.compile(r"\s*+([^\n]++)\n[^\S\n]*+\n(?=\s*+\S)(.*)", re.DOTALL)


def clean_debate(opinion: str, history: Sequence[Turn], max_turns: int) -> Debate:
    """A first line with a blank one after it is the title."""
    opinion = _checked("The opinion", opinion)
    if len(history) > MAX_TURNS:
        raise UserError(f"The history has {len(history):,} turns, past the limit of {MAX_TURNS:,}.")
    title, body = titled.groups() if (titled := _TITLED.fullmatch(opinion)) else ("", opinion)
    title = plain_line(_HEADING.sub("", title))
    post = "\n\n".join(part.text for part in paragraphs(body))
    if not title + post:
        raise UserError("The opinion is empty. Give a view to argue against, in a line or more.")
    texts = [_checked(f"Turn {n}", turn.text) for n, turn in enumerate(history, start=1)]
    newest = range(len(history))[-max_turns:]
    turns = [_clean_turn(at + 1, history[at].speaker, texts[at]) for at in newest]
    return Debate(title, post, tuple(turns))


def turns_of(values: Sequence[Any]) -> list[Turn]:
    """From turns, texts or JSON objects. Unnamed speakers alternate, starting with `other`."""
    turns: list[Turn] = []
    for number, value in enumerate(values, start=1):
        given = vars(value) if isinstance(value, Turn) else value
        given = given if isinstance(given, dict) else {"text": given}
        fields = {key.strip().lower(): field for key, field in given.items()}
        if not isinstance(fields.get("text"), str):
            raise UserError(f"Turn {number} must be a text, or an object with a `text`.")
        following: Speaker = "author" if turns and turns[-1].speaker == "other" else "other"
        key = _speaker_key(fields)
        turns.append(Turn(_speaker(number, fields[key], key) if key else following, fields["text"]))
    return turns


def _speaker_key(fields: dict[str, Any]) -> str:
    """To pass over a speaker under another key would be to swap the sides in silence."""
    keys = [key for key, value in fields.items() if value is not None and key != "text"]
    sides = [key for key in keys if str(fields[key]).strip().lower() in ("author", "other")]
    named = [*sides, *filter(_SPEAKER_KEY.fullmatch, keys), ""]
    return "speaker" if "speaker" in keys else named[0]


def _speaker(number: int, given: object, key: str = "speaker") -> Speaker:
    if speaker := _SPELLINGS.get(str(given).strip().lower()):
        return speaker
    name = key if key == "speaker" else f"`{key}` is taken for its `speaker`, and"
    raise UserError(f"Turn {number}'s {name} must be `author` (or 1) or `other` (or 2).")


def _clean_turn(number: int, speaker: str, markup: str) -> Turn:
    """Its quotations are left out, unless they are all that it says."""
    if not (parts := paragraphs(markup)):
        raise UserError(f"Turn {number} is empty.")
    text = "\n\n".join(part.text for part in [p for p in parts if not p.quoted] or parts)
    return Turn(_speaker(number, speaker), text)


def _checked(name: str, text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise UserError(
            f"{name} has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}."
        )
    return "\n".join(storable(text).removeprefix("\ufeff").splitlines())


def storable(text: str) -> str:
    """JSON and a shell can both give half of a surrogate pair, which Arrow refuses."""
    return text.encode(errors="replace").decode()
