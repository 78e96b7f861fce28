"""The figures, names and quotations of a sentence: what a language model must not make up."""

import re

from rejoinder.text.figures import figures
from rejoinder.text.stopwords import is_content_word
from rejoinder.text.tagger import is_common_word
from rejoinder.text.tokens import holds, split_words, tokenized

NAME_LETTERS = 6  # that two forms of a name share, as "Australia" and "Australians" do
STEM_LETTERS = 4  # enough to find a name that may be in any form, as "Britain" is in "British"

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
# Plain reasoning needs these. A longer name that holds one of them is caught by its other words.
_EVERYDAY = re.compile(
    r"Act|Court|Congress|Constitution|First|Second|Amendment|America(?:ns?)?|U\.?S\.?|United|States"
    r"|Bay|Senate|Supreme"
)
_LONG_NAME = re.compile(r"\b(?!The )[A-Z][a-z]+(?: (?:of |and |for )?[A-Z][a-z]+)+")
_AUTHORITY = re.compile(r"Institut|Universit|Foundation|Cent(?:er|re)|College|School|Journal")
_RULING = re.compile(r"\bCourt (?:has |once |already )*(?:ruled|held|upheld|found|struck|affirmed)")
_PEOPLE = re.compile(r"(?<=\w{3})(?:i?an?|ese|[ioy])$")  # parts "Cuban" from "Cuba"
# These keep their capital too, but are no facts to make up.
_PROPER = {"Americans", "Congress", "Democrats", "God", "Medicaid", "Medicare", "Republicans"}
_COMMON_ENDINGS = ("ing", "tion", "ment", "ness")


def new_figures(sentence: str, known: str) -> list[str]:
    """Those that `known` lacks, whether either writes them in digits or in words."""
    return sorted(figures(sentence) - figures(known))


def new_names(sentence: str, known: str) -> list[str]:
    """The names, links and quotations that `known` lacks."""
    tokens = tokenized(known)
    seen = set(map(_name_key, re.findall(r"[\w.]+", tokens)))
    places = {_place_key(word) for word in _words(known) if word.istitle() and _opens_as_name(word)}
    names = [
        word
        for clause in _with_acronyms(sentence, known).split(": ")
        for at, word in enumerate(_words(clause))
        if word[0].isupper() and len(word) > 1 and _name_key(word) not in seen
        if _place_key(word) not in places and not _EVERYDAY.fullmatch(word.rstrip("."))
        if at or _opens_as_name(word)
    ]
    quoted = ["".join(found).strip(" .,") for found in _QUOTATION.findall(sentence)]
    links = [link for link in _LINK.findall(sentence) if link.strip(".,") not in known]
    return [*names, *links, *(text for text in quoted if not holds(tokens, tokenized(text)))]


def lacks_every_name(text: str, claim: str) -> bool:
    """Whether the claim has names, and the text none of them. It might spell out an acronym."""
    names = [name for name in new_names(claim, "") if name.istitle() and name.isalpha()]
    stems = {word[:STEM_LETTERS].lower() for word in _words(text)}
    return bool(names) and stems.isdisjoint(name[:STEM_LETTERS].lower() for name in names)


def after_so(sentence: str, known: str) -> str:
    """A model often keeps the capital that a closing would have had without its "So"."""
    rest = sentence.removeprefix("So, ")
    return sentence if rest == sentence else f"So, {run_on(rest, known)}"


def run_on(sentence: str, known: str = "") -> str:
    """As it reads after a comma. A name keeps its capital, as does what `known` writes as one."""
    first, second, *_ = *_words(sentence), "", ""
    is_longer_name = second.istitle() and is_content_word(first.lower())
    looks_so = (is_longer_name or _opens_as_name(first)) and not first.endswith(_COMMON_ENDINGS)
    is_known = first in {"I", *_PROPER, *_ALSO_NAMES, *re.findall(r"(?<=[\w,] )\w+", known)}
    return sentence if looks_so or is_known else sentence[0].lower() + sentence[1:]


def appeals_to_research(sentence: str) -> bool:
    """To say that studies show it, or a court ruled so, claims a source as much as a name does."""
    return bool(_APPEAL.search(sentence) or _RULING.search(sentence))


def _with_acronyms(sentence: str, known: str) -> str:
    """To one who wrote "DC", "the District of Columbia" is no new name."""
    acronyms = {word.replace(".", "") for word in _words(known) if word.isupper()}

    def shortened(name: re.Match[str]) -> str:
        initials = "".join(word[0] for word in name[0].split() if word.istitle())
        return initials if initials in acronyms and not _AUTHORITY.search(name[0]) else name[0]

    return _LONG_NAME.sub(shortened, sentence)


def _words(text: str) -> list[str]:
    return [part for word in split_words(text) for part in re.findall(r"\w[\w.]*", word)]


def _opens_as_name(word: str) -> bool:
    return (word.isupper() and len(word) > 1) or word in _ALSO_NAMES or not is_common_word(word)


def _name_key(word: str) -> str:
    return word.lower().replace(".", "").removesuffix("s")[:NAME_LETTERS]


def _place_key(word: str) -> str:
    return _PEOPLE.sub("", word.lower().rstrip(".").removesuffix("s"))
