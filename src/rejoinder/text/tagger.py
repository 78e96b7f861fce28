"""The embedded part-of-speech tagger: TextBlob's lexicon, which ships inside its package."""

from collections.abc import Sequence
from functools import lru_cache

from textblob.en import parser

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


def _is_mark(word: str, found: str) -> bool:
    """The lexicon takes a mark that it does not know for a noun."""
    return found.startswith("NN") and word != "%" and not any(map(str.isalnum, word))


@lru_cache(maxsize=2**18)
def _word_tag(word: str, is_first: bool = False) -> str:
    """TextBlob reads no context, except that it tries a sentence's first word in lower case too."""
    found: str = parser.find_tags([word] if is_first else [".", word])[-1][1]
    return found.partition("|")[0]
