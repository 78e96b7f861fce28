"""The system `rebuttal`: the evidence sentences that bear on a claim, and go against it."""

import math
import re
from collections.abc import Sequence
from textwrap import shorten

from rejoinder.corpus.claims import claim_of
from rejoinder.records import Debate, Passage, Reply
from rejoinder.retrieve.retriever import Hit, distinct, search_by_sentence
from rejoinder.systems.quoting import Allows, Quote, QuotingSystem, quotable, quotes_of
from rejoinder.systems.system import Request, Resources
from rejoinder.text.content import stem_set
from rejoinder.text.tokens import tokenized

NOTE = 'Quoted, as a model takes it to go against: "{claim}"'
UNOPPOSED_NOTE = 'The closest evidence, though a model found none against: "{claim}"'
SHOWN_CLAIM = 200  # characters

MAX_CANDIDATES = 200  # sentences, for the reranker
MAX_OVERLAP = 0.6  # the share of its content words that a quote may have in common with another
MIN_TURN_WORDS = 3  # content words, for a turn to have a claim of its own
# An entailment model often takes a sentence on another subject for a contradiction. So where no
# sentence is clearly relevant, only those within so many logits of the reranker's best are used.
NEAR = 2.5
QUOTED_TOKENS = range(8, 61)

# It ends as a statement does, and opens with no word that leans on the sentence before.
_STANDS_ALONE = re.compile(
    r"""(?!(?:" )?(?:he|she|his|her|they|their|these|those) ).*[.!]( ["')])*"""
)


class Rebuttal(QuotingSystem):
    """The evidence sentences that are most relevant and most against the claim, quoted."""

    version = 2
    sections = ("rebuttal",)
    pretrained_models = ("rebuttal.reranker", "rebuttal.entailment")
    rank = 10

    def __init__(self, resources: Resources) -> None:
        import torch

        from rejoinder.models.pretrained.scorers import Entailment, Reranker

        super().__init__(resources)
        self._settings, device = self.settings.rebuttal, torch.device(resources.device)
        self._reranker = Reranker("rebuttal.reranker", self._settings.reranker, device)
        self._entailment = Entailment("rebuttal.entailment", self._settings.entailment, device)

    def reply(self, request: Request) -> Reply:
        claim, topic = _aim(request.debate)
        passages = self._passages(topic) or search_by_sentence(
            self.retriever, request.debate.opinion, self.settings.retrieve
        )
        candidates = _candidates(passages, claim, quotable(request))
        quotes, opposed = self._best(candidates, claim, topic) if candidates else ([], False)
        note = NOTE if opposed else UNOPPOSED_NOTE
        shown = shorten(claim, SHOWN_CLAIM, placeholder=" ...")
        return self.quoted(quotes, passages, request.edits, note.format(claim=shown))

    def _best(
        self, candidates: dict[str, Quote], claim: str, topic: str
    ) -> tuple[list[Quote], bool]:
        """The quotes, and whether each is more likely than not both relevant and opposed."""
        settings = self._settings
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
        return quotes, bool(opposed)

    def _passages(self, topic: str) -> list[Hit]:
        """Half by the topic alone, and half with words that dissent, if they hold the topic too."""
        half, stems = math.ceil(self._settings.passages / 2), stem_set(tokenized(topic))
        plain = self.retriever.search(topic, half)
        dissenting = self.retriever.search(f"{topic} {self._settings.dissent}", half)
        return distinct(p for p in plain + dissenting if stems & stem_set(tokenized(p.text)))


def _aim(debate: Debate) -> tuple[str, str]:
    """The claim to answer, and that with its context. The author's last word comes first."""
    claims = [claim_of(debate.opinion)]
    for turn in debate.history[-1:]:
        if turn.speaker == "author":
            claim = claim_of(turn.text)
            claims += [claim] * (len(stem_set(tokenized(claim))) >= MIN_TURN_WORDS)
    return claims[-1], " ".join(dict.fromkeys([debate.title, *claims])).strip()


def _candidates(passages: Sequence[Passage], claim: str, allows: Allows) -> dict[str, Quote]:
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
