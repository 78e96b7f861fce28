"""The embedded part-of-speech tagger: TextBlob's lexicon, which ships inside its package."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

_SUBJECTS = frozenset({"PRP", "EX", "WP", "DT", "WRB"})
_BEFORE_NOUN = frozenset({"a", "an", "the", "its", "their", "our", "my", "your", "his"})
_NOUN_OF = {"VB": "NN", "VBP": "NN", "VBZ": "NNS"}


def tag(words: Sequence[str]) -> list[str]:
    """Penn tags for one sentence. The lexicon has one tag a word, so mend the usual slips."""
    if not words:
        return []
    tags = [_word_tag(words[0], True), *map(_word_tag, words[1:])]
    for at in range(1, len(words)):
        if (found := tags[at]) == "NN" and tags[at - 1] == "MD":
            tags[at] = "VB"  # would vote
        elif found in _NOUN_OF and words[at - 1].lower() in _BEFORE_NOUN:
            tags[at] = _NOUN_OF[found]  # the increase
        elif words[at] == "'s" and tags[at - 1] in _SUBJECTS:
            tags[at] = "VBZ"  # it 's
    return [
        found if word.isalnum() or not _is_mark(word, found) else "SYM"
        for word, found in zip(words, tags, strict=True)
    ]


def is_common_word(word: str) -> bool:
    """Whether it is known in lower case, so that its capital may only open a sentence."""
    forms = {word.lower(), word.lower().removesuffix("s")}
    return word.endswith("ing") or not _lexicon().keys().isdisjoint(forms)


def _is_mark(word: str, found: str) -> bool:
    """The lexicon takes a mark that it does not know for a noun."""
    return found.startswith("NN") and word != "%" and not any(map(str.isalnum, word))


@lru_cache(maxsize=2**18)
def _word_tag(word: str, is_first: bool = False) -> str:
    """TextBlob reads no context, except that it tries a sentence's first word in lower case too."""
    found: str = _textblob_tagger()([word] if is_first else [".", word])[-1][1]
    return found.partition("|")[0]


@cache
def _textblob_tagger() -> Callable[[list[str]], list[list[str]]]:
    """`textblob.en.parser.find_tags`, without importing the package.

    That import would bring in NLTK, SciPy and scikit-learn, which take seconds and are not used.
    """
    spec = spec_from_file_location("textblob._text", _package() / "_text.py")
    assert spec
    assert spec.loader
    spec.loader.exec_module(rules := module_from_spec(spec))
    return partial(rules.find_tags, lexicon=_lexicon())


@cache
def _lexicon() -> dict[str, str]:
    lines = (_package() / "en/en-lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split() for line in lines if line.strip() and not line.startswith(";;;"))
    return {entry[0]: entry[1] for entry in entries}


def _package() -> Path:
    package = find_spec("textblob")
    assert package
    return Path(str(package.origin)).parent
