"""Raised text, spelt so that it cannot be read as part of the number or the word before it."""

import re

_RAISED = str.maketrans(
    "0123456789+-\u2212n",
    "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079\u207a\u207b\u207b\u207f",
)
_EXPONENT = re.compile(r"[-+\u2212]?\d{1,3}|n")
# A number that is no year, a unit or a variable.
_BASE = re.compile(r"(?:(?<!\d)(?!(?:19|20)\d\d$)\d+|\b(?:[b-zA-Z]|[kcm]m|ft|mi|yr|ha|kg))$")
_NOTE_MARK = re.compile(r"\[.*\]|\(?[\d\s,\u2013*\u2217\u2020\u2021\u00a7-]*\)?|[a-z]|[ivx]+")


def superscript(before: str, raised: str) -> str:
    """An exponent in superscript letters, nothing for a footnote's mark, and "th" as it is."""
    mark = raised.strip()
    if _EXPONENT.fullmatch(mark) and _BASE.search(before[-12:]):
        return mark.translate(_RAISED)
    if _NOTE_MARK.fullmatch(mark):
        return " " if raised[-1:].isspace() else ""
    return f"^{raised}" if mark[0].isdecimal() else raised
