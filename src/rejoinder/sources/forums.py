"""The plain format for any forum: one row for each post and each comment."""

import re

from rejoinder.sources.columns import how_to_map
from rejoinder.sources.lines import text_field
from rejoinder.store.schemas import Row

_KIND_PREFIX = re.compile(r"^t[13]_")
# A column of numbers with a gap in it becomes one of floats in pandas.
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0$")
_PARENT_NAME = re.compile(r"(parent([ _-]?(post|comment))?|(in[ _-]?)?reply[ _-]?to)([ _-]?id)?")
# A score is whole, so three digits after a mark are thousands, whichever mark the locale has.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[,.'\u2019\s])(\d{2,3}(?P=mark))*\d{3}(?!\d)")
_SCORE = re.compile(r"(?P<whole>\d{1,15})([.,]0*)?|(?P<thousands>\d{1,6}([.,]\d{1,2})?) ?k")
# As databases, spreadsheets, R and pandas write it.
NOTHING = {"", "null", "none", "nan", "na", "n/a", "#n/a", r"\n"}
_YES, _NO = {"true", "t", "yes", "y", "1", "1.0"}, {"false", "f", "no", "n", "0", "0.0"}


def forum_record(raw: Row) -> Row | None:
    """A row of RECORDS, with its subreddit. A comment with no text gives none."""
    if "text" not in raw:
        raise ValueError("no `text` field")
    if "parent_id" not in raw and (other := next(filter(_PARENT_NAME.fullmatch, raw), None)):
        mapping = how_to_map("parent_id", other)
        raise ValueError(f"no `parent_id` field. Give `{other}` that name, or add {mapping}")
    parent = id_field(raw, "parent_id", required=False)
    if parent and raw["text"] is None:
        return None
    return {
        "thread_id": id_field(raw, "thread_id"),
        "id": id_field(raw, "id"),
        "parent_id": parent or None,
        "author": text_field(raw, "author", "").strip().lower(),
        "title": text_field(raw, "title", ""),
        "body": text_field(raw, "text", ""),
        "score": score_field(raw),
        "moderator": _flag(raw, "moderator"),
        "delta": _flag(raw, "delta"),
        "subreddit": text_field(raw, "subreddit", ""),
    }


def id_field(raw: Row, name: str, required: bool = True) -> str:
    text = text_field(raw, name, "").strip()
    if required and not text:
        raise ValueError(f"no `{name}` field")
    if not required and text.lower() in NOTHING:
        return ""
    return bare_id(_WHOLE_FLOAT.sub("", text) if text[:-2].isdigit() else text)


def bare_id(identifier: str) -> str:
    return _KIND_PREFIX.sub("", identifier)


def score_field(raw: Row) -> int | None:
    """Also as a spreadsheet or a forum's page shows it: `1,500`, `1.500`, `1 500` or `1.5k`."""
    if type(score := raw.get("score")) is int and abs(score) < 10**15:
        return score
    text = text_field(raw, "score", "").strip().lower()
    if text in NOTHING:
        return None
    sign = -1 if text[0] in "-\N{MINUS SIGN}" else 1
    digits = text[sign < 0 or text[0] == "+" :]
    if isinstance(score, str) and (grouped := _GROUPED.match(digits)):
        digits = grouped[0].replace(grouped["mark"], "") + digits[grouped.end() :]
    if not (found := _SCORE.fullmatch(digits)):
        raise ValueError(f"`score` is {text[:20]!r}, not a whole number")
    if found["whole"]:
        return sign * int(found["whole"])
    return sign * round(1000 * float(found["thousands"].replace(",", ".")))


def _flag(raw: Row, name: str) -> bool:
    text = text_field(raw, name, "").strip().lower()
    if text not in _YES and text not in _NO and text not in NOTHING:
        raise ValueError(f"`{name}` is {text[:20]!r}, not true or false")
    return text in _YES
