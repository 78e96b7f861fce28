"""The system `rebuttal`: the evidence sentences that bear on a claim, and go against it."""

import math
import re
from dataclasses import dataclass

import torch

from rejoinder.config.settings import RebuttalSettings
from rejoinder.corpus.claims import claim_of, opinion_of
from rejoinder.models.pretrained.scorers import Entailment, Reranker
from rejoinder.retrieve.library import Library
from rejoinder.store.schemas import AUTHOR, Row
from rejoinder.systems.quotes import Allows, Quote, quotes_of
from rejoinder.text.content import stem_set
from rejoinder.text.tokens import tokenized

MAX_CANDIDATES = 200  # sentences, for the reranker
MAX_OVERLAP = 0.6  # the share of its content words that a quote may have in common with another
MIN_TURN_WORDS = 3  # content words, for a turn to have a claim of its own
NEAR = 2.5  # reranker logits below the best; further off, a change of subject passes for dissent
QUOTED_TOKENS = range(8, 61)

# It ends as a statement does, and opens with no word that leans on the sentence before.
_STANDS_ALONE = re.compile(
    r"""(?!(?:" )?(?:he|she|his|her|they|their|these|those) ).*[.!]( ["')])*"""
)


@dataclass(frozen=True)
class Rebuttal:
    claim: str
    passages: list[Row]  # all that were searched
    quotes: list[Quote]  # best first
    opposed: bool  # each is, more likely than not, both relevant and against the claim


class Rebutter:
    def __init__(self, library: Library, settings: RebuttalSettings, device: torch.device) -> None:
        self._library, self._settings = library, settings
        self._reranker = Reranker("rebuttal.reranker", settings.reranker, device)
        self._entailment = Entailment("rebuttal.entailment", settings.entailment, device)

    def rebut(self, sample: Row, allows: Allows) -> Rebuttal:
        """`sample` is a row of the samples table. Its target is never read."""
        settings = self._settings
        claim, topic = _aim(sample)
        passages = self._passages(topic) or self._library.search(opinion_of(sample))
        if not (candidates := _candidates(passages, claim, allows)):
            return Rebuttal(claim, passages, [], opposed=False)
        texts = list(candidates)
        relevance = dict(zip(texts, self._reranker.logits(topic, texts), strict=True))
        shortlist = sorted(texts, key=lambda text: -relevance[text])[: settings.shortlist]
        found = self._entailment.probabilities("contradiction", [(t, claim) for t in shortlist])
        against = dict(zip(shortlist, found, strict=True))

        def merit(text: str) -> float:
            return relevance[text] + settings.contradiction_weight * math.log(against[text] + 1e-9)

        relevant = [text for text in shortlist if relevance[text] > 0]
        opposed = [text for text in relevant if against[text] > 0.5]
        closest = [text for text in shortlist if relevance[text] > relevance[shortlist[0]] - NEAR]
        ranked = sorted(opposed or relevant or closest, key=merit, reverse=True)
        quotes = _varied([candidates[text] for text in ranked])[: settings.sentences]
        return Rebuttal(claim, passages, quotes, bool(opposed))

    def _passages(self, topic: str) -> list[Row]:
        """Half by the topic alone, and half with words that dissent, if they hold the topic too."""
        half, stems = math.ceil(self._settings.passages / 2), stem_set(tokenized(topic))
        plain = self._library.best(topic, half)
        dissenting = self._library.best(f"{topic} {self._settings.dissent}", half)
        return list(
            {
                passage["passage_id"]: passage
                for passage in plain + dissenting
                if stems & stem_set(passage["tokens"])
            }.values()
        )


def _aim(sample: Row) -> tuple[str, str]:
    """The claim to answer, and that with its context. The author's last word comes first."""
    claims = [claim_of(opinion_of(sample))]
    for turn in sample["history"][-1:]:
        if turn["speaker"] == AUTHOR:
            claim = claim_of(turn["text"])
            claims += [claim] * (len(stem_set(tokenized(claim))) >= MIN_TURN_WORDS)
    return claims[-1], " ".join(dict.fromkeys([sample["title"], *claims])).strip()


def _candidates(passages: list[Row], claim: str, allows: Allows) -> dict[str, Quote]:
    """By their text. A rule that would leave none is waived.

    They share a word with the claim, as entailment models take another subject for contradiction.
    """
    stems = stem_set(tokenized(claim))
    quotes = [quote for passage in passages for quote in quotes_of(passage, allows)]
    quotes = [quote for quote in quotes if stems & stem_set(quote.tokens)] or quotes
    quotes = [quote for quote in quotes if _stands_alone(quote.tokens)] or quotes
    return {quote.text: quote for quote in reversed(quotes[:MAX_CANDIDATES])}


def _stands_alone(tokens: str) -> bool:
    closed = tokens.count('"') % 2 == 0
    return closed and len(tokens.split()) in QUOTED_TOKENS and bool(_STANDS_ALONE.fullmatch(tokens))


def _varied(quotes: list[Quote]) -> list[Quote]:
    kept: list[tuple[Quote, set[str]]] = []
    for quote in quotes:
        stems = stem_set(quote.tokens)
        if all(len(stems & other) <= MAX_OVERLAP * len(stems) for _, other in kept):
            kept.append((quote, stems))
    return [quote for quote, _ in kept]
