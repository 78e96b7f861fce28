"""The one tokeniser. It splits as the Penn Treebank and GloVe do: `don't` is `do n't`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

URL = "[URL]"

# The tokeniser splits angle brackets off, so no text can produce one of these.
SPECIAL_TOKENS = ("<pad>", "<unk>", "<sep>", "<bos>", "<eos>", "<start>", "<end>")
PAD, UNK, SEP, BOS, EOS, START, END = range(len(SPECIAL_TOKENS))

_PLAIN_MARKS = str.maketrans(
    {
        "\N{LEFT SINGLE QUOTATION MARK}": "'",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{LEFT DOUBLE QUOTATION MARK}": '"',
        "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
        "\N{EN DASH}": "--",
        "\N{EM DASH}": "--",
        "\N{HORIZONTAL ELLIPSIS}": "...",
    }
)
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))\b"
_TOKEN = re.compile(
    rf"""
      \[url\]
    | {_CLITIC}
    | (?:[a-z]\.){{2,}}                        # u.s.  e.g.
    | \d+(?:[.,:]\d+)+                         # 1,200.50  10:30
    | \w+(?:-\w+)*?(?=n't\b)                   # the "do" of don't
    | \w+(?:-\w+|(?!{_CLITIC})'\w+)*           # well-known  o'clock
    | \.{{2,}} | -{{2,}} | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CACHED_CHARACTERS = 40  # longer words would fill the memory, and seldom come twice
_SPACE_BEFORE = re.compile(rf" (?={_CLITIC}|[.,;:!?%)\]])|(?<=[$(\[]) ")
_QUOTED = re.compile(r'" ([^"]*?) ?"')
_CAPITAL = re.compile(r"^\w|\bi\b(?!\.\w)")


def split_words(text: str) -> list[str]:
    """Tokens in their own letter case, which a tagger needs."""
    words = text.split()
    if max(map(len, words), default=0) > _CACHED_CHARACTERS:
        return _tokens(text)
    return list(chain.from_iterable(map(_word_tokens, words)))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.translate(_PLAIN_MARKS))


_word_tokens = lru_cache(maxsize=2**17)(_tokens)


def is_longer(text: str, tokens: int) -> bool:
    """Each word between spaces is at least one token, which settles most texts quickly."""
    return len(text.split(maxsplit=tokens)) > tokens or len(split_words(text)) > tokens


def tokenize(text: str) -> list[str]:
    """Accents are joined to their letters, since a loose one would split its word."""
    return split_words(unicodedata.normalize("NFC", text.lower()))


def tokenized(text: str) -> str:
    """Tokens joined by spaces: the form that tables store and scores compare."""
    return " ".join(tokenize(text))


def holds(tokens: str, phrase: str) -> bool:
    """As whole tokens."""
    return f" {phrase} " in f" {tokens} "


def detokenize(tokens: Iterable[str]) -> str:
    """A sentence for people to read."""
    text = _QUOTED.sub(r'"\1"', _SPACE_BEFORE.sub("", " ".join(tokens)))
    return _CAPITAL.sub(lambda match: match[0].upper(), text).replace(URL.lower(), URL)
