"""Where the sentences of edited prose end.

A quote must be whole, so a doubtful stop ends nothing, and neither does one inside a quotation.
Each end depends only on its own sentence and the next word. Any run of sentences therefore splits
again into the same ones, which is not so when sentencex is given whole paragraphs.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache

import sentencex

from rejoinder.config.files import CONF, read_text

LONGEST_WORD = 40
LONGEST_QUOTATION = 1500  # characters; a mark that stays open for longer was never closed

OPENING = "\"'\u201c\u2018([\u00ab"
CLOSING = "\"'\u201d\u2019)]\u00bb"
STOPS = ".?!\u2026"

_WITHIN = f"{{1,{LONGEST_QUOTATION}}}"
_STOP_OR_QUOTATION = re.compile(
    r"(?=[.?!\u2026\"\u201c\u2018(])(?:"  # most places are ruled out by this one test
    rf"(?P<stop>[.?!\u2026][{re.escape(CLOSING)}]*+ )"
    # A quotation is passed over up to its last character, which may be the sentence's stop.
    rf"|\u201c[^\u201c\u201d\"]{_WITHIN}(?=[^\u201c][\u201d\"])"
    rf"|(?<![^ (\[\u2014])\"(?! )[^\"\u201c\u201d]{_WITHIN}(?=[^ \"][\"\u201d])"
    rf"|(?<![^ ])\u2018[^\u2018]{_WITHIN}?(?=[.,?!]\u2019)"
    r"|\([^()]{1,300}(?=[^()]\)))"
)
_INITIALS = re.compile(r"(?:[A-Za-z]\.)*[A-Z]|(?:[a-z]\.)+[a-z]")
_LAST_PART = re.compile(r"[\w.]*$")
_FIRST_WORD = re.compile(r"[^\W\d]+\b(?!\.)")


def prose_sentences(paragraph: str) -> list[str]:
    """`paragraph` is one line with single spaces. Joined by spaces, the sentences give it back."""
    sentences, start = [], 0
    for found in _STOP_OR_QUOTATION.finditer(paragraph):
        if found["stop"]:
            space = found.end() - 1
            before = paragraph[max(start, space - LONGEST_WORD) : space].rpartition(" ")[2]
            after = paragraph[space + 1 : space + LONGEST_WORD].partition(" ")[0]
            is_numbering = space - start == len(before) and before[:-1].isdecimal()
            if not is_numbering and ends_between(before, after):
                sentences.append(paragraph[start:space])
                start = space + 1
    return [*sentences, paragraph[start:]] if paragraph else []


def ends_between(before: str, after: str) -> bool:
    """Whether a sentence ends between these two words."""
    word, following = before.rstrip(CLOSING), after.lstrip(OPENING)
    if not has_stop(word) or not starts_sentence(following):
        return False
    if word.endswith(("..", "\u2026")) or word == ".":
        return word != before  # an ellipsis is a gap in a sentence, unless it closes a quotation
    opener = _FIRST_WORD.match(following)
    is_opener = bool(opener and opener[0] in word_list("openers"))
    if not word.endswith("."):
        # As in: "Why?" Smith asked. Or: Yahoo! News.
        return is_opener or (word == before and word not in ("Yahoo!", "Jeopardy!"))
    return word != before or _stop_ends(word[:-1], is_opener)


@lru_cache(maxsize=2**16)
def _stop_ends(word: str, before_opener: bool) -> bool:
    last = _LAST_PART.findall(word)[0]  # of D-Calif., that is Calif
    if last in word_list("titles") or (last.isupper() and last.title() in word_list("titles")):
        return False
    if last in word_list("abbreviations") or _INITIALS.fullmatch(last):
        return before_opener
    return before_opener or len(sentencex.segment("en", f"Ask the {last}. Lee knows.")) > 1


def in_quotation(lines: Iterable[str]) -> bool:
    """Whether a quotation is still open at the end of these lines."""
    text = "".join(lines)
    return text.rfind("\u201c") > text.rfind("\u201d") or text.count('"') % 2 == 1


def is_quotation(text: str) -> bool:
    """Whether it is all within one pair of quotation marks, and so names no speaker."""
    return bool(re.fullmatch(r'["\u201c][^"\u201c\u201d]*["\u201d]', text))


def has_stop(text: str) -> bool:
    return text.rstrip(CLOSING).endswith(tuple(STOPS))


def starts_sentence(word: str) -> bool:
    """A capital, a number or a name such as iPhone, and not a word in lower case or a comma."""
    if word[:1].islower():
        return word[1:2].isupper()
    return word[:1].isalnum() or word.startswith(tuple("$\u00a3\u20ac@#\u2014\u2022|\u00a9"))


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(tomllib.loads(read_text(CONF / "sentences.toml"))[name].split())
