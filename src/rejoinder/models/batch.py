"""Examples, padded into tensors.

Shapes throughout the model: B examples, L input tokens, M bank slots, P tokens of a phrase,
I sentences, T target tokens, V words; E embedding, H decoder and R phrase widths.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import reduce
from operator import iadd

import numpy as np
import torch
from torch import Tensor

from rejoinder.models.encoding import END_SLOT, START_SLOT, Example
from rejoinder.store.tables import chunked
from rejoinder.text.tokens import PAD

# A pool is a square of batches: rows by input length, then columns by target length.
POOL_SIDE = 16
POOL_BATCHES = POOL_SIDE**2


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [B, L] in the extended vocabulary
    speakers: Tensor  # [B, L]
    bank: Tensor  # [B, M, P]
    selections: Tensor  # [B, I + 2, M] Start, then each sentence's phrases, then End
    styles: Tensor  # [B, I]
    sentences: Tensor  # [B] how many
    target: Tensor  # [B, T] in the extended vocabulary
    sentence_of: Tensor  # [B, T]
    keyphrases: Tensor  # [B, any] empty unless the network writes them
    real: Tensor  # [2, N] where the targets are not padding; found here, no GPU is waited for
    extras: dict[str, Tensor] = field(default_factory=dict)  # each [B, any], padded

    @staticmethod
    def of(tensors: Mapping[str, Tensor]) -> "Batch":
        named = {known.name for known in fields(Batch)}
        extras = {name: tensor for name, tensor in tensors.items() if name not in named}
        return Batch(**{name: t for name, t in tensors.items() if name in named}, extras=extras)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: t for name, t in vars(self).items() if name != "extras"} | self.extras

    def to(self, device: torch.device) -> "Batch":
        if device.type == "cpu":
            return self
        tensors = self.tensors.items()
        return Batch.of({name: t.pin_memory().to(device, non_blocking=True) for name, t in tensors})


def bucketed(
    pool: Iterable[int], inputs: Sequence[int], targets: Sequence[int], size: int
) -> list[list[int]]:
    """The examples' numbers, in batches that need little padding, given each one's lengths."""
    return [
        batch
        for similar in chunked(sorted(pool, key=inputs.__getitem__), POOL_SIDE * size)
        for batch in chunked(sorted(similar, key=targets.__getitem__), size)
    ]


def collate(examples: Sequence[Example]) -> Batch:
    slots = max(len(example.bank) for example in examples)
    steps = max(len(example.sentences) for example in examples) + 2
    selections = np.zeros((len(examples), steps, slots), dtype=np.float32)
    for row, example in zip(selections, examples, strict=True):
        plan = [[START_SLOT], *(sentence.selected for sentence in example.sentences), [END_SLOT]]
        for step, selected in enumerate(plan):
            row[step, selected] = 1
    phrases = [phrase for e in examples for phrase in e.bank + [[]] * (slots - len(e.bank))]
    target = _padded([example.target for example in examples])
    return Batch(
        source=_padded([example.source for example in examples]),
        speakers=_padded([example.speakers for example in examples]),
        bank=_padded(phrases).view(len(examples), slots, -1),
        selections=torch.from_numpy(selections),
        styles=_padded([[sentence.style for sentence in e.sentences] for e in examples]),
        sentences=torch.tensor([len(example.sentences) for example in examples]),
        target=target,
        sentence_of=_padded(
            [[i for i, s in enumerate(e.sentences) for _ in s.words] for e in examples]
        ),
        keyphrases=_padded([example.keyphrases for example in examples]),
        real=torch.from_numpy(np.stack(np.nonzero(target.numpy() != PAD))),
        extras={name: _padded([e.extras[name] for e in examples]) for name in examples[0].extras},
    )


def _padded(rows: Sequence[Sequence[int]]) -> Tensor:
    lengths = np.fromiter(map(len, rows), np.int64)
    padded = np.full((len(rows), lengths.max()), PAD, dtype=np.int64)
    flat = array("q", reduce(iadd, rows, []))  # twice as fast as any way of numpy's
    padded[np.arange(lengths.max()) < lengths[:, None]] = flat
    return torch.from_numpy(padded)
