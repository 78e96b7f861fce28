"""A planner that first finds a claim of the post, and aims its plan at it (thesis, chapter 9).

The input opens with the claim. With c the mean of the encoder's states over it, both decoders
start from h + tanh(W c), where the thesis's start from h.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import nn

from rejoinder.config.settings import ModelSettings
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.batch import Batch
from rejoinder.models.encoder import Memory, State
from rejoinder.models.encoding import Encoding, Example
from rejoinder.models.planner.planner import Planner
from rejoinder.models.reranking import token_sentences
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.store.rows import NetworkRow
from rejoinder.text.claims import main_claim


@dataclass(frozen=True)
class ClaimEncoding(Encoding):
    """The claim is picked without the target, so training and testing pick alike."""

    def __call__(self, rows: Sequence[NetworkRow]) -> list[Example]:
        turns = ["".join(turn["tokens"] for turn in row["history"][-1:]) for row in rows]
        parts = [_claim_first(row["post"], turn) for row, turn in zip(rows, turns, strict=True)]
        moved: list[NetworkRow] = [
            {**row, "post": " ".join(own)} for row, own in zip(rows, parts, strict=True)
        ]
        room = self.limits.max_input_tokens - self.limits.max_context_tokens
        return [
            replace(example, extras=example.extras | {"claim": [min(len(own[0].split()), room)]})
            for example, own in zip(super().__call__(moved), parts, strict=True)
        ]


@lru_cache(maxsize=1024)
def _claim_first(post: str, turn: str) -> list[str]:
    sentences = token_sentences(post)
    return [sentences.pop(main_claim(sentences, turn)), *sentences]


class ClaimPlanner(Planner):
    def __init__(self, settings: ModelSettings, words: int, with_speakers: bool) -> None:
        super().__init__(settings, words, with_speakers)
        self.aim = nn.Linear(2 * settings.encoder, 2 * settings.encoder)

    def encode(self, batch: Batch) -> tuple[Memory, State]:
        memory, (hidden, cell) = super().encode(batch)
        lengths = batch.extras["claim"]
        inside = torch.arange(batch.source.size(1), device=self.device) < lengths
        claim = (memory.states * inside.unsqueeze(2)).sum(1) / lengths.clamp_min(1)
        return memory, (hidden + self.aim(claim).tanh(), cell)

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        return ClaimEncoding(vocabulary, self.settings, context, speakers)


NETWORK = ClaimPlanner
