"""The figures, names and quotations of a sentence: what a language model must not make up."""

import re

from rejoinder.text.figures import figures
from rejoinder.text.tagger import is_common_word
from rejoinder.text.tokens import holds, split_words, tokenized

NAME_LETTERS = 6  # that two forms of a name share, as "Australia" and "Australians" do

_QUOTATION = re.compile(
    r'["\u201c]([^"\u201c\u201d]+)["\u201d]|(?<!\w)[\'\u2018](\S.*?\S)[\'\u2019](?!\w)'
)
_LINK = re.compile(r"\S*(?:://|www\.|@|\.(?:com|org|net|gov)\b)\S*")
_APPEAL = re.compile(
    r"\baccording to\b|\b(?:stud(?:y|ies)|research(?:ers)?|surveys?|polls?|statistics|data|reports?"
    r"|experts?|economists?|scientists?|analys[ie]s|evidence),? (?:\w+ ){0,2}(?:show|suggest"
    r"|indicat|f[iou]+nd|prove|say|said|agree|reveal|demonstrat|confirm|estimat|link|conclud|warn)"
    r"|\b(?:shown|proven|found|evidenced|supported) (?:by|in) (?:\w+ )?(?:stud|research|data)",
    re.IGNORECASE,
)
# Common words that are likelier to be names where they open a sentence.
_ALSO_NAMES = {"Beijing", "Boeing", "Bush", "Chile", "China", "Japan", "Trump", "Turkey"}


def new_figures(sentence: str, known: str) -> list[str]:
    """Those that `known` lacks, whether either writes them in digits or in words."""
    return sorted(figures(sentence) - figures(known))


def new_names(sentence: str, known: str) -> list[str]:
    """The names, links and quotations that `known` lacks."""
    tokens = tokenized(known)
    seen = set(map(_name_key, re.findall(r"[\w.]+", tokens)))
    words = [part for word in split_words(sentence) for part in re.findall(r"\w[\w.]*", word)]
    names = [
        word
        for at, word in enumerate(words)
        if word[0].isupper() and len(word) > 1 and _name_key(word) not in seen
        if at or word.isupper() or word in _ALSO_NAMES or not is_common_word(word)
    ]
    quoted = ["".join(found).strip(" .,") for found in _QUOTATION.findall(sentence)]
    links = [link for link in _LINK.findall(sentence) if link.strip(".,") not in known]
    return [*names, *links, *(text for text in quoted if not holds(tokens, tokenized(text)))]


def appeals_to_research(sentence: str) -> bool:
    """To say that studies show it claims a source, as much as a name does."""
    return bool(_APPEAL.search(sentence))


def _name_key(word: str) -> str:
    return word.lower().replace(".", "").removesuffix("s")[:NAME_LETTERS]
