"""A passage's statements: its sentences that can be understood away from it."""

import re
from collections.abc import Iterator

from rejoinder.text.quotable import quotable_sentences

WORDS = range(7, 71)

_OPENER = r"""\W*(?:(?:And|But|Yet|So|Still|However|Now|In fact|Of course|Indeed|Also),? )?"""
# It opens with a word that stands for something in the sentence before, or is half a sentence.
_LEANS = re.compile(
    _OPENER + r"(?i:he|she|his|her|they|their|them|these|those|this|that|such|its|both|neither"
    r"|either|instead|otherwise|which|or|nor|not|because|others|another|the (?:latter|former|same)"
    r"|it(?!(?:'s|\u2019s| is| was) (?:\w+ ){1,3}(?:that|to)\b)|as a result"
    r"|for (?:example|instance)|(?:for|to) (?:him|them)|in (?:his|her|their) view|in other words"
    r"|(?:to do|doing) so|therefore|thus|then)\b"
)
_SAYS = r"(?:said|says?|added|adds|wrote|writes|told|tells|argue[sd]?|continued|noted|explained)"
_UNNAMED_SPEAKER = re.compile(rf"[,\u201d\"] (?:he|she|they) {_SAYS}\b")


def statements(text: str) -> Iterator[str]:
    """Each is a sentence word for word, led by the one before where it leans on that.

    A sentence whose speaker is only "he" or "she" leans too. One that leans on a sentence which
    cannot itself be quoted is left out.
    """
    spaced, before = text.replace("\n", " "), ""
    for sentence in quotable_sentences(text):
        leans = _leans(sentence)
        statement = f"{before} {sentence}" if leans else sentence
        is_whole = not leans or (before and statement in spaced)
        if is_whole and _can_be_quoted(statement) and len(statement.split()) in WORDS:
            yield statement
        before = "" if leans else sentence


def _leans(sentence: str) -> bool:
    return bool(_LEANS.match(sentence) or _UNNAMED_SPEAKER.search(sentence))


def _can_be_quoted(statement: str) -> bool:
    """It asks no question, and closes the quotations and brackets that it opens."""
    marks = sum(map(statement.count, '"\u201c\u201d'))
    is_closed = marks % 2 == 0 and statement.count("(") == statement.count(")")
    is_question = statement.rstrip("\"'\u201d\u2019)").endswith("?")
    return is_closed and not is_question and "[URL]" not in statement
