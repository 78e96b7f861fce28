"""What the stance model learns from: people's labels, and the model-written topics in conf/stance.

Public sets have no neutral texts, no reported speech, and one wording of each claim, so that a
model can learn a text's side without reading the claim. The written topics and the rewordings here
make up for that.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from rejoinder.config.files import CONF, read_toml
from rejoinder.corpus.stance_pairs import Labelled
from rejoinder.models.stance import Label, Pair
from rejoinder.text.stopwords import content_words
from rejoinder.text.tokens import tokenized

WRITTEN = {name: CONF / "stance" / f"{name}.toml" for name in ("topics", "citations")}
HELD_OUT_EVERY = 30  # one written topic in so many is for validation
OFF_TOPIC_SHARE = 0.5  # of the written arguments, which also meet a claim of another topic
REWORDED_SHARE = 0.35  # of people's pairs

_OPPOSITE: dict[Label, Label] = {"for": "against", "against": "for", "neutral": "neutral"}
_ENDING = "^[Ww]e should (?:ban|abolish|abandon|prohibit|end|cancel|oppose) (?!the use)(.+)"
_BACKING = "^[Ww]e should (?:legali[sz]e|subsidi[sz]e|adopt|introduce) (.+)"
# A claim's pattern, another wording, and whether that says the opposite.
_REWORDINGS = (
    (r"\bshould (?!not\b|never\b)", "should not ", True),
    (r"\bshould (?!not\b|never\b)", "shouldn't ", True),
    (r"\bshould not\b", "should", True),
    (r"\bmore harm than good\b", "more good than harm", True),
    (_ENDING, r"We should keep \1", True),
    (_ENDING, r"\1", True),
    (_BACKING, r"\1", False),
    (r"^(?!.*\b(?:not|no|never|should|that|who|if|when)\b)(.+? (?:is|are)) ", r"\1 not ", True),
)


@dataclass(frozen=True)
class Topic:
    """Sides A and B contradict each other. Each has its claims, and sentences that argue for it."""

    name: str
    claims_a: list[str]
    claims_b: list[str]
    arguments_a: list[str]
    arguments_b: list[str]
    neutral: list[str]
    mentions_a: Sequence[str] = ()  # they lean to a side, but would make poor citations
    mentions_b: Sequence[str] = ()


def written_examples(random: Random, name: str = "topics") -> list[Labelled]:
    topics = [Topic(**topic) for topic in read_toml(WRITTEN[name])["topic"]]
    claims_with: dict[str, list[tuple[Topic, str]]] = defaultdict(list)
    for topic in topics:
        for claim in topic.claims_a + topic.claims_b:
            for word in _words(claim):
                claims_with[word].append((topic, claim))
    return [
        example._replace(split="train" if number % HELD_OUT_EVERY else "validation")
        for number, topic in enumerate(topics, start=1)
        for example in (*_on_topic(topic, random), *_off_topic(topic, claims_with, random))
    ]


def reworded(examples: Sequence[Labelled], random: Random) -> Iterator[Labelled]:
    """With some claims negated or cut to their subject, and their labels to match."""
    for example in examples:
        claim, text = example.pair
        fitting = [rewording for rewording in _REWORDINGS if re.search(rewording[0], claim)]
        if fitting and random.random() < REWORDED_SHARE:
            pattern, wording, opposite = random.choice(fitting)
            yield example._replace(
                pair=Pair(re.sub(pattern, wording, claim, count=1), text),
                stance=_OPPOSITE[example.stance] if opposite else example.stance,
            )
        else:
            yield example


def _on_topic(topic: Topic, random: Random) -> Iterator[Labelled]:
    """An argument meets a claim of each side, so that only the claim decides its label.

    Only a topic with mentions teaches quality, since only it has bad examples beside the good.
    """
    good, poor = (1.0, 0.0) if topic.mentions_a else (None, None)
    for arguments, mentions, own, other in (
        (topic.arguments_a, topic.mentions_a, topic.claims_a, topic.claims_b),
        (topic.arguments_b, topic.mentions_b, topic.claims_b, topic.claims_a),
    ):
        for text in arguments:
            yield Labelled(Pair(random.choice(own), text), "for", good)
            yield Labelled(Pair(random.choice(other), text), "against", good)
        for text in mentions:
            claim = random.choice(own + other)
            yield Labelled(Pair(claim, text), "for" if claim in own else "against", poor)
    for text in topic.neutral:
        yield Labelled(Pair(random.choice(topic.claims_a + topic.claims_b), text), "neutral", poor)


def _off_topic(
    topic: Topic, claims_with: dict[str, list[tuple[Topic, str]]], random: Random
) -> Iterator[Labelled]:
    """Arguments beside another topic's claim that shares a word with them, as search finds."""
    subject = set(_words(topic.name))
    for text in topic.arguments_a + topic.arguments_b:
        others = [
            claim
            for word in _words(text)
            for other, claim in claims_with.get(word, ())
            if other is not topic and subject.isdisjoint(_words(f"{other.name} {claim}"))
        ]
        if others and random.random() < OFF_TOPIC_SHARE:
            yield Labelled(Pair(random.choice(others), text), "neutral")


@cache
def _words(text: str) -> list[str]:
    return content_words(tokenized(text))
