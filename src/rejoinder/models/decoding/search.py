"""A network's replies to a batch: the outline first, then its words."""

from dataclasses import dataclass

import torch

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import Banned, beam_search, parted
from rejoinder.models.decoding.hybrid import HybridRules
from rejoinder.models.network import Network, Outline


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
    content: torch.Tensor | None = None,
) -> list[Decoded]:
    """With `oracle`, the outline is the one that the batch's sentences have.

    `content` is a vocabulary's. Without it, settings.block_words has no effect.
    """
    outlines, writer = network.outline(batch, settings, oracle)
    reading = hybrid.reading(batch.source) if hybrid else None
    once = content.to(network.device) if content is not None and settings.block_words else None
    found = beam_search(writer, settings, reading, banned, network.trigram_tokens, once)
    return [
        Decoded(**vars(outline), sentences=parted(best.tokens), score=best.score)
        for outline, best in zip(outlines, found, strict=True)
    ]
