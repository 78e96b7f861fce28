"""A claim as a plain statement, for a model to test other sentences against."""

import re

from rejoinder.text.claims import main_claim
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import tokenized

# To contradict "I think that X" is to deny the thought, and not X.
_HEDGE = re.compile(
    r"^(?:(?:cmv:|so(?=,| i )|and|but|personally|in my (?:view|opinion)"
    r"|i (?:(?:firm|honest|personal|real|strong|tru)ly )?(?:think|believe|contend)"
    r"(?! (?:about|in|of|so)\b)(?: that(?! (?:is|was|would|will|should|can|has|does)\b))?),? +)+"
    r"(?=\S)",
    re.IGNORECASE,
)


def claim_of(text: str) -> str:
    sentences = split_sentences(text) or [""]
    return plain_claim(sentences[main_claim(list(map(tokenized, sentences)))])


def plain_claim(sentence: str) -> str:
    claim = _HEDGE.sub("", sentence)
    return claim[:1].upper() + claim[1:]
