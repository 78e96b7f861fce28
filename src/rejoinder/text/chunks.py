"""The phrase grammar: noun and verb phrases over Penn tags, whichever tagger gave them."""

import re
from collections.abc import Sequence
from itertools import repeat

Span = tuple[int, int]

# One letter a tag, so that a regular expression's offsets are token offsets.
_CLASSES = {
    "n": "NN NNS NNP NNPS",
    "j": "JJ JJR JJS",
    "c": "CD",
    "$": "$ #",
    "d": "DT PRP$ WP$",
    "q": "PDT",
    "s": "POS",
    "p": "PRP EX WP WDT",
    "r": "RB RBR RBS",
    "g": "VBG VBN",
    "v": "VB VBD VBP VBZ",
    "t": "RP",
    "i": "IN TO",
}
_LETTERS = {tag: letter for letter, tags in _CLASSES.items() for tag in tags.split()}

_BODY = r"(?:r?j|[$cn]){0,12}[nc]"
_NOUN = rf"(?:q?[ds](?:r?[gj]){{0,4}})?{_BODY}"
_NOUN_PHRASE = re.compile(rf"{_NOUN}|p")
_VERB_PHRASE = re.compile(rf"(?<![ds])[vg]t?i?(?!s){_NOUN}(?:(?=s){_NOUN})?")


def noun_phrases(tags: Sequence[str]) -> list[Span]:
    """Base noun phrases as in CoNLL-2000: a possessive 's opens the phrase that it governs."""
    return [match.span() for match in _NOUN_PHRASE.finditer(_letters(tags))]


def verb_phrases(tags: Sequence[str]) -> list[Span]:
    """A verb with its object: "raise the minimum wage", "voted for the bill"."""
    return [match.span() for match in _VERB_PHRASE.finditer(_letters(tags))]


def _letters(tags: Sequence[str]) -> str:
    return "".join(map(_LETTERS.get, tags, repeat("-")))
