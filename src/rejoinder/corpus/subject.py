"""How near a phrase is to what an opinion is about."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from rejoinder.config.files import CONF, read_text
from rejoinder.records import Debate
from rejoinder.text.content import content_stem, content_stems, stem_set
from rejoinder.text.tokens import tokenize

Subject = Counter[str]  # how often the opinion uses each stem, and each pair of neighbouring stems

LIGHT_NOUNS = CONF / "light_nouns.txt"
TITLE_WEIGHT = 5  # a word of the title counts as so many of the post
UNSEEN_PAIR = 1.5
LONGEST_TOPIC = 4  # tokens
_ARTICLES = ("the", "a", "an")


def subject_of(debate: Debate) -> Subject:
    """No turn counts, so a bank gives no history away to a system that is denied it."""
    stems = content_stems(tokenize(debate.title) * TITLE_WEIGHT + tokenize(debate.post))
    return Counter([*(stem for stem in stems if stem not in _light_stems()), *_pairs(stems)])


def nearness(phrase: str, subject: Subject) -> float:
    """Each stem that the subject has adds to it, and each that it lacks takes from it.

    So does a pair that it lacks, which is often a slip of the tagger, as in "praise god".
    """
    stems = content_stems(phrase.split())
    total = sum(math.log1p(subject[stem]) if stem in subject else -1 for stem in stems)
    total -= UNSEEN_PAIR * sum(pair not in subject for pair in _pairs(stems))
    return total / math.sqrt(max(len(stems), 1))


def topics(phrases: Iterable[str]) -> list[str]:
    """Those that can stand in anyone's sentence, wherever a noun can."""
    return list(filter(_is_topic, phrases))


def _pairs(stems: Iterable[str]) -> list[str]:
    return list(map(" ".join, pairwise(stems)))


@lru_cache(maxsize=2**17)
def _is_topic(phrase: str) -> bool:
    """Adjectives and nouns, after any article. "His plan" and "such plans" need another text."""
    from rejoinder.text.tagger import tag  # the tagger takes a second to load

    words = phrase.split()
    tagged = list(zip(words, tag(words), strict=True))[words[0] in _ARTICLES :]
    plain = all(own.startswith(("JJ", "NN")) and content_stem(word) for word, own in tagged)
    return plain and len(words) <= LONGEST_TOPIC and not stem_set(phrase) <= _light_stems()


@cache
def _light_stems() -> set[str]:
    """Of nouns that turn up in a debate on any subject."""
    return stem_set(read_text(LIGHT_NOUNS))
