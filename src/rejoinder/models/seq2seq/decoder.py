"""The decoder of the 2018 systems: an LSTM with additive attention and input feeding.

    s_t = LSTM([word_{t-1}; o_{t-1}], s_{t-1})
    o_t = tanh(W s_t + the projected context of each attention at s_t)
    P(word_t) = softmax(project(o_t))

D is its width. A state is o, then each layer's hidden and cell states, each [B, D].
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from rejoinder.config.settings import Seq2seqSettings
from rejoinder.models.attention import Attention, Reading
from rejoinder.models.decoding.beam import States
from rejoinder.models.word_loss import logit_rows, word_loss, write_logits
from rejoinder.text.tokens import BOS, END, EOS, PAD


@dataclass(frozen=True)
class Unrolled:
    """A decoder's pass over given tokens."""

    states: Tensor  # [B, T, D] s_t of the top layer
    outputs: Tensor  # [B, T, D] o_t
    last: States  # after each example's last real step


class Decoder(nn.Module):
    def __init__(self, settings: Seq2seqSettings, words: int) -> None:
        super().__init__()
        width = settings.decoder
        inputs = [settings.embedding + width] + [width] * (settings.layers - 1)
        self.cells = nn.ModuleList(nn.LSTMCell(size, width) for size in inputs)
        self.dropout = nn.Dropout(settings.dropout)
        self.attention = Attention(2 * settings.encoder, width, settings.attention)
        self.combine = nn.Linear(width, width)
        self.project = nn.Linear(width, words)

    def start_at(self, unigram: Tensor) -> None:
        """The counts know only EOS, of which END takes the place in a last sentence."""
        self.project.bias.data.copy_(unigram)
        self.project.bias.data[END] = unigram[EOS]

    def step(self, previous: Tensor, state: States, readings: Sequence[Reading]) -> States:
        """Read embedded words [N, K, E], for K hypotheses of N examples. States are [N K, D]."""
        inputs, following = torch.cat([previous.flatten(0, 1), state[0]], 1), []
        for layer, lstm in enumerate(self.cells):
            inputs = self.dropout(inputs) if layer else inputs
            inputs, cell = lstm(inputs, state[2 * layer + 1 : 2 * layer + 3])
            following += [inputs, cell]
        top = inputs.unflatten(0, previous.shape[:2])
        output = sum((reading(top) for reading in readings), self.combine(top))
        return output.tanh().flatten(0, 1), *following

    def forward(
        self, previous: Tensor, mask: Tensor, state: States, readings: Sequence[Reading]
    ) -> Unrolled:
        """Teacher forcing over [B, T, E]. Sorted by length, an example leaves at its last token."""
        order = mask.sum(1).argsort(descending=True, stable=True)
        live, back = mask[order].T, order.argsort()
        sizes = [size for size in live.sum(1).tolist() if size]
        state, readings = tuple(s[order] for s in state), [r.select(order) for r in readings]
        steps, finished = [], []
        for words in previous[order].transpose(0, 1)[live].split(sizes):
            if len(words) < len(state[0]):
                finished.append([part[len(words) :] for part in state])
                state = tuple(part[: len(words)] for part in state)
            state = self.step(words.unsqueeze(1), state, readings)
            steps.append((state[-2], state[0]))
        blank = state[0].new_zeros(*live.shape, state[0].size(1))
        states, outputs = (
            blank.index_put((live,), torch.cat(part)).transpose(0, 1)[back]
            for part in zip(*steps, strict=True)
        )
        last = zip(state, *reversed(finished), strict=True)
        return Unrolled(states, outputs, tuple(torch.cat(parts)[back] for parts in last))

    def loss(self, outputs: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Of `tokens` [B, T]: the sum, and each example's part of it, without gradient."""
        real, device = (tokens != PAD).nonzero(as_tuple=True), outputs.device.type
        certain = outputs.new_zeros(len(real[0]))  # that a word is generated, as none is copied
        if torch.is_autocast_enabled(device):
            outputs = outputs.to(torch.get_autocast_dtype(device))
        total, each = word_loss(
            outputs[real], self.project, tokens[real], certain, certain - torch.inf
        )
        return total, each.new_zeros(tokens.shape).index_put_(real, each).sum(1)

    def probabilities(self, outputs: Tensor) -> Tensor:
        """[N, V], and then zeros to fill `logit_rows`."""
        project = self.project
        rows = logit_rows(outputs, len(outputs), project.out_features)
        return torch.softmax(write_logits(rows, outputs, project.weight, project.bias), 1, out=rows)


@dataclass(frozen=True)
class Decoding:
    """A decoder that is ready to write, or to be forced through given tokens."""

    decoder: Decoder
    embed: Callable[[Tensor], Tensor]
    readings: Sequence[Reading]
    start: States
    sentences: Tensor  # [B] at most
    may_end_after: int  # words
    first: int = BOS  # the token that it reads before any word

    def force(self, tokens: Tensor) -> Unrolled:
        previous = torch.cat([torch.full_like(tokens[:, :1], self.first), tokens[:, :-1]], 1)
        # A step's products are too small to repay a change of type.
        with torch.autocast(tokens.device.type, enabled=False):
            unrolled: Unrolled = self.decoder(
                self.embed(previous), tokens != PAD, self.start, self.readings
            )
        return unrolled

    def step(self, previous: Tensor, _sentence: Tensor, state: States) -> tuple[Tensor, States]:
        words = self.embed(previous.masked_fill(previous == BOS, self.first))
        state = self.decoder.step(words, tuple(s.flatten(0, 1) for s in state), self.readings)
        probabilities = self.decoder.probabilities(state[0]).unflatten(0, previous.shape)
        return probabilities, tuple(part.unflatten(0, previous.shape) for part in state)

    def select(self, rows: Tensor) -> "Decoding":
        readings = [reading.select(rows) for reading in self.readings]
        start = tuple(part[rows] for part in self.start)
        return replace(self, readings=readings, start=start, sentences=self.sentences[rows])
