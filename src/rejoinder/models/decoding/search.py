"""A network's replies to a batch: the outline first, then its words."""

from dataclasses import dataclass, replace

import torch

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import Banned, beam_search, parted
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.network import Network, Outline
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import URL

QUOTING = ('"', "'", URL.lower())


@dataclass(frozen=True, kw_only=True)
class Decoded(Outline):
    sentences: list[list[int]]  # ids of the extended vocabulary, without their ends
    score: float  # mean log-probability, each sentence's end included


@torch.inference_mode()
def search(
    network: Network,
    batch: Batch,
    settings: SearchSettings,
    hybrid: HybridRules | None = None,
    oracle: bool = False,
    banned: Banned = (),
    words: Vocabulary | None = None,
) -> list[Decoded]:
    """With `oracle`, the outline is the one that the batch's sentences have.

    Without the `words` that the network writes, the rules that count or block words are off.
    """
    outlines, writer = network.outline(batch, settings, oracle)
    reading = hybrid.reading(batch.source) if hybrid else None
    settings = settings if words else replace(settings, min_sentence_tokens=0)
    once = words.content.to(network.device) if words and settings.block_words else None
    if words and settings.block_quotations:
        banned = [
            *banned,
            *([words.tokens.index(mark)] for mark in QUOTING if mark in words.tokens),
        ]
    found = beam_search(writer, settings, reading, banned, network.trigram_tokens, once)
    return [
        Decoded(**vars(outline), sentences=parted(best.tokens), score=best.score)
        for outline, best in zip(outlines, found, strict=True)
    ]
