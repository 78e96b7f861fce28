"""The figures, names and quotations of a sentence: what a language model must not make up."""

import re

from rejoinder.text.tagger import is_common_word
from rejoinder.text.tokens import holds, split_words, tokenized

NAME_LETTERS = 6  # that two forms of a name share, as "Australia" and "Australians" do

_UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_IN_DIGITS = {
    word: str(number)
    for words, first, step in (
        (f"{_UNITS} sixteen seventeen eighteen nineteen", 2, 1),
        (_TENS, 20, 10),
    )
    for number, word in zip(range(first, 100, step), words.split(), strict=False)
} | {"%": "percent", "per cent": "percent", "twice": "doubl"}
_FIGURE = re.compile(
    rf"\d+(?:[.,]\d+)*|%|\b(?:{'|'.join(filter(str.isalpha, _IN_DIGITS))}|per cent|half)\b"
    r"|\b(?:percent|(?:hundred|thousand|[a-z]+illion|dozen)(?!s)|tripl|doubl)"
    r"|(?:(?<=-)|(?<=\ba ))(?:third|quarter|fifth|tenth)"
)
_QUOTATION = re.compile(
    r'["\u201c]([^"\u201c\u201d]+)["\u201d]|(?<!\w)[\'\u2018](\S.*?\S)[\'\u2019](?!\w)'
)
_LINK = re.compile(r"\S*(?:://|www\.|@|\.(?:com|org|net|gov)\b)\S*")
_APPEAL = re.compile(
    r"\b(?:stud(?:y|ies)|research\w*|surveys?|polls?|statistics|data|according to|reports?"
    r"|experts?|economists?|scientists?|analys[ie]s|evidence (?:show|suggest|indicat)\w*)\b",
    re.IGNORECASE,
)


def new_figures(sentence: str, known: str) -> list[str]:
    """Those that `known` lacks, in digits or in words. A vague "thousands" is no figure."""
    return sorted(_figures(sentence) - _figures(known))


def new_names(sentence: str, known: str) -> list[str]:
    """The names, links and quotations that `known` lacks."""
    tokens = tokenized(known)
    seen = set(map(_name_key, re.findall(r"[\w.]+", tokens)))
    words = [part for word in split_words(sentence) for part in re.findall(r"\w[\w.]*", word)]
    names = [
        word
        for at, word in enumerate(words)
        if word[0].isupper() and len(word) > 1 and _name_key(word) not in seen
        if at or word.isupper() or not is_common_word(word)
    ]
    quoted = ["".join(found).strip(" .,") for found in _QUOTATION.findall(sentence)]
    links = [link for link in _LINK.findall(sentence) if link.strip(".,") not in known]
    return [*names, *links, *(text for text in quoted if not holds(tokens, tokenized(text)))]


def appeals_to_research(sentence: str) -> bool:
    """ "Studies show" claims a source as much as a name does."""
    return bool(_APPEAL.search(sentence))


def _figures(text: str) -> set[str]:
    return {
        _IN_DIGITS.get(found, found).replace(",", "") for found in _FIGURE.findall(text.lower())
    }


def _name_key(word: str) -> str:
    return word.lower().replace(".", "").removesuffix("s")[:NAME_LETTERS]
