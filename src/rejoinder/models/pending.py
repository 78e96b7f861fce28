"""The word of its planned phrases that a sentence has to say next.

A sentence's phrases are a queue of words. Saying the pending word moves on by one, and breaking
off within a phrase goes back to that phrase's start. So the realiser never has to remember what
it has said of its plan. It only decides when to say it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from rejoinder.text.tokens import PAD


class Pending(NamedTuple):
    """At each position [B, N]. All are 0 once the sentence has said its phrases."""

    pending_word: Tensor
    pending_head: Tensor  # the last word of its phrase, which says what the phrase is about
    pending_said: Tensor  # how many words of that phrase are said


def queue(phrases: Iterable[Sequence[int]]) -> list[tuple[int, int, int]]:
    """What is pending at each place, and then at the end."""
    places = [(word, phrase[-1], at) for phrase in phrases for at, word in enumerate(phrase)]
    return [*places, (PAD, PAD, 0)]


def pending_extras(
    sentences: Iterable[tuple[Sequence[int], Sequence[Sequence[int]]]],
) -> dict[str, list[int]]:
    """For teacher forcing: `Pending` before each word, given each sentence's words and phrases."""
    found = []
    for words, phrases in sentences:
        places, at = queue(phrases), 0
        for word in words:
            found.append(places[at])
            if word != places[at][0]:
                at -= places[at][2]
            at += word == places[at][0]
    return {name: [place[part] for place in found] for part, name in enumerate(Pending._fields)}


@dataclass(frozen=True)
class Queues:
    """The same for a search, where each hypothesis [B, K] has a place in its sentence's queue."""

    places: Tensor  # [B, I, Q, 3]

    @staticmethod
    def of(bank: Tensor, selections: Tensor) -> "Queues":
        """From the bank [B, M, P], and each sentence's selection of it [B, I, M]."""
        queues = [
            queue([w for w in words if w != PAD] for words, on in zip(own, row, strict=True) if on)
            for own, rows in zip(bank.tolist(), selections.tolist(), strict=True)
            for row in rows
        ]
        longest = max(map(len, queues))
        padded = bank.new_tensor([own + own[-1:] * (longest - len(own)) for own in queues])
        return Queues(padded.unflatten(0, selections.shape[:2]))

    def pending(self, sentence: Tensor, at: Tensor) -> Pending:
        rows = torch.arange(len(at), device=at.device).unsqueeze(1)
        return Pending(*self.places[rows, sentence, at].unbind(2))

    def after(self, sentence: Tensor, at: Tensor, word: Tensor) -> Tensor:
        """The places once these words are said."""
        pending = self.pending(sentence, at)
        at = at - pending.pending_said * (word != pending.pending_word)
        return at + ((word == self.pending(sentence, at).pending_word) & (word != PAD))
