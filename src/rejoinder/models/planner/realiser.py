"""How to say it: the word decoder, with both attentions and copying (thesis 5.5)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rejoinder.config.settings import ModelSettings
from rejoinder.models.batch import Batch
from rejoinder.models.encoder import Memory, State, decoder_lstm
from rejoinder.models.word_loss import logit_rows, word_loss, write_logits
from rejoinder.store.schemas import STYLES
from rejoinder.text.tokens import PAD


@dataclass(frozen=True)
class Prediction:
    """P(w) = sigmoid(gate) softmax(project(hidden))[w] + sigmoid(-gate) (attention on w)."""

    hidden: Tensor  # [B, N, output]
    gate: Tensor  # [B, N]
    attention: Tensor  # [B, N, L]


class Realiser(nn.Module):
    def __init__(self, settings: ModelSettings, words: int) -> None:
        super().__init__()
        hidden, phrase = 2 * settings.encoder, 2 * settings.reader
        self.from_plan = nn.Linear(hidden, hidden, bias=False)  # W^ws
        self.from_word = nn.Linear(settings.embedding, hidden)  # W^ww
        self.lstm = decoder_lstm(hidden, hidden, settings.layers, settings.dropout)
        self.source_query = nn.Linear(hidden, hidden, bias=False)  # W^we
        self.bank_query = nn.Linear(hidden, phrase, bias=False)  # W^wk
        self.combine = nn.Linear(2 * hidden + phrase + len(STYLES), settings.output)  # W^o
        self.project = nn.Linear(settings.output, words)
        self.gate = nn.Linear(3 * hidden, 1)

    def forward(
        self, memory: Memory, previous: Tensor, plan_states: Tensor, styles: Tensor, state: State
    ) -> tuple[Prediction, State]:
        """Read embedded words [B, N, E], each with its sentence's s_i [B, N, H] and style [B, N].

        In training the N positions are one sequence. In search `state` has B N rows, and they
        are one step of N hypotheses, which share their example's memory without copying it.
        """
        inputs = torch.tanh(self.from_plan(plan_states) + self.from_word(previous))
        outputs, state = self.lstm(inputs.view(state[0].size(1), -1, inputs.size(2)), state)  # 5.14
        outputs = outputs.reshape_as(inputs)
        attention = _attend(self.source_query(outputs), memory.states, memory.source_mask)
        source = attention @ memory.states  # c^e (5.16)
        bank_attention = _attend(self.bank_query(outputs), memory.phrases, memory.bank_mask)
        bank = bank_attention @ memory.phrases  # c^k (5.15)
        style = F.one_hot(styles, len(STYLES)).to(outputs.dtype)
        hidden = torch.tanh(self.combine(torch.cat([outputs, source, bank, style], 2)))  # 5.17
        gate = self.gate(torch.cat([outputs, source, inputs], 2)).squeeze(2)
        return Prediction(hidden, gate, attention), state

    def loss(self, prediction: Prediction, batch: Batch) -> tuple[Tensor, Tensor]:
        """Equation 5.18: its sum, and each position's part of it [B, T], without gradient."""
        real, exact = tuple(batch.real), self.project.weight.dtype
        gate, words = prediction.gate[real].to(exact), batch.target[real]
        copied = (prediction.attention[real] * (batch.source[real[0]] == words[:, None])).sum(1)
        only_copied = words >= self.project.out_features
        total, each = word_loss(
            prediction.hidden[real],
            self.project,
            words.masked_fill(only_copied, PAD),
            log_generate=F.logsigmoid(gate).masked_fill(only_copied, -torch.inf),
            log_copy=F.logsigmoid(-gate) + copied.clamp_min(torch.finfo(copied.dtype).tiny).log(),
        )
        return total, each.new_zeros(batch.target.shape).index_put_(real, each)

    def probabilities(self, prediction: Prediction, source: Tensor, ids: int) -> Tensor:
        """[B, N, V + the inputs' unknown words], and then zeros to fill `logit_rows`.

        `ids` is one more than the highest in `source`, which to read here would wait for a GPU.
        The result is by far a search's largest tensor, so it is made once and changed in place.
        """
        project, hidden = self.project, prediction.hidden.flatten(0, 1)
        rows = logit_rows(hidden, len(hidden), max(ids, project.out_features))
        logits = write_logits(rows, hidden, project.weight, project.bias)
        words = logits.view(*prediction.gate.shape, -1)
        generate = prediction.gate.sigmoid().unsqueeze(2)
        torch.softmax(words, 2, out=words).mul_(generate)
        copied = prediction.attention * (1 - generate)
        return words.scatter_add_(2, source.unsqueeze(1).expand_as(copied), copied)


def _attend(queries: Tensor, keys: Tensor, mask: Tensor) -> Tensor:
    """In fp32 at least, since the copy loss takes the logarithm of small weights."""
    scores = (queries @ keys.mT).masked_fill(~mask.unsqueeze(1), -torch.inf)
    return scores.softmax(2, torch.promote_types(scores.dtype, torch.float32))
