"""Model-judged scores of replies, each from 0 to 100. docs/comparing.md defines them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import torch

from rejoinder.config.settings import JudgeSettings
from rejoinder.corpus.claims import claim_of
from rejoinder.models.pretrained.scorers import Embedder, Entailment
from rejoinder.text.content import stem_set
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import holds, tokenized


@dataclass(frozen=True)
class Answer:
    """One reply to one debate."""

    post: str
    reply: str
    cited: Sequence[str]  # the passages' texts
    components: Sequence[str]  # the claims and premises of people's replies to that debate


class Judges:
    """Each model is opened when it is first needed. An empty reply scores 0."""

    def __init__(self, settings: JudgeSettings, device: torch.device) -> None:
        self.settings, self._device = settings, device
        self._vectors: dict[str, torch.Tensor] = {}  # of posts and components, which systems share

    def scores(self, answers: Sequence[Answer]) -> dict[str, list[float]]:
        shared = {text for answer in answers for text in (answer.post, *answer.components)}
        self._vectors |= self._embedded(sorted(shared - self._vectors.keys()))
        texts = [text for a in answers for text in (a.reply, *split_sentences(a.reply))]
        vectors = self._vectors | self._embedded(texts)

        def closest(text: str, others: Sequence[str]) -> float:
            return max([0, *(100 * float(vectors[text] @ vectors[other]) for other in others)])

        return {
            "similarity": [closest(a.post, [a.reply] if a.reply else []) for a in answers],
            "opposition": self._opposition(answers),
            "coverage": [
                _mean([closest(part, split_sentences(a.reply)) for part in a.components])
                for a in answers
            ],
            "support": self._support(answers),
        }

    def _opposition(self, answers: Sequence[Answer]) -> list[float]:
        pairs = [(answer.reply, claim_of(answer.post)) for answer in answers]
        found = self._opposing.probabilities("contradiction", pairs)
        return [100 * p * bool(answer.reply) for p, answer in zip(found, answers, strict=True)]

    def _support(self, answers: Sequence[Answer]) -> list[float]:
        """A quotation needs no judge."""
        pairs = [[(_source(s, a.cited), s) for s in split_sentences(a.reply)] for a in answers]
        own_words = [p for own in pairs for p in own if p[0] and not _is_quoted(*p)]
        found = self._supporting.probabilities("entailment", own_words) if own_words else []
        entailed = dict(zip(own_words, found, strict=True))
        backed = [[_is_quoted(*p) or entailed.get(p, 0) > 0.5 for p in own] for own in pairs]
        return [100 * fmean(own or [0]) for own in backed]

    def _embedded(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        return self._embedder.vectors(texts) if texts else {}

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder("judges.similarity", self.settings.similarity, self._device)

    @cached_property
    def _opposing(self) -> Entailment:
        return Entailment("judges.opposition", self.settings.opposition, self._device)

    @cached_property
    def _supporting(self) -> Entailment:
        return Entailment("judges.support", self.settings.support, self._device)


def _source(sentence: str, passages: Sequence[str]) -> str:
    """The passage that holds it, or else that shares most content words with it."""
    stems = stem_set(tokenized(sentence))

    def closeness(passage: str) -> tuple[bool, int]:
        return _is_quoted(passage, sentence), len(stems & stem_set(tokenized(passage)))

    return max(passages, key=closeness, default="")


def _is_quoted(passage: str, sentence: str) -> bool:
    return holds(tokenized(passage), tokenized(sentence))


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if values else math.nan
