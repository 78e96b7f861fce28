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

SHUT = -1e4  # a gate's logit


@dataclass(frozen=True)
class Prediction:
    """P(w) = sigmoid(gate) softmax(project(hidden))[w] + sigmoid(-gate) (attention on w).

    A realiser that copies from its plan gives the `pending` word a share of sigmoid(plan_gate),
    and that mixture the rest.
    """

    hidden: Tensor  # [B, N, output]
    gate: Tensor  # [B, N]
    attention: Tensor  # [B, N, L]
    pending: Tensor | None = None  # [B, N]
    plan_gate: Tensor | None = None  # [B, N]


@dataclass(frozen=True)
class Cue:
    """What the realiser is shown of the words that its sentence still has to say."""

    word: Tensor  # [B, N] the pending one, or PAD
    features: Tensor  # [B, N, 2 E + 2]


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
        if settings.copy_plan:
            self.from_cue = nn.Linear(2 * settings.embedding + 2, hidden, bias=False)
            self.plan_gate = nn.Linear(settings.output + hidden + 2, 1)

    def forward(
        self,
        memory: Memory,
        previous: Tensor,
        plan_states: Tensor,
        styles: Tensor,
        state: State,
        cue: Cue | None = None,
    ) -> tuple[Prediction, State]:
        """Read embedded words [B, N, E], each with its sentence's s_i [B, N, H] and style [B, N].

        In training the N positions are one sequence. In search `state` has B N rows, and they
        are one step of N hypotheses, which share their example's memory without copying it.
        """
        read = self.from_plan(plan_states) + self.from_word(previous)
        inputs = torch.tanh(read + self.from_cue(cue.features) if cue else read)
        outputs, state = self.lstm(inputs.view(state[0].size(1), -1, inputs.size(2)), state)  # 5.14
        outputs = outputs.reshape_as(inputs)
        attention = _attend(self.source_query(outputs), memory.states, memory.source_mask)
        source = attention @ memory.states  # c^e (5.16)
        bank_attention = _attend(self.bank_query(outputs), memory.phrases, memory.bank_mask)
        bank = bank_attention @ memory.phrases  # c^k (5.15)
        style = F.one_hot(styles, len(STYLES)).to(outputs.dtype)
        hidden = torch.tanh(self.combine(torch.cat([outputs, source, bank, style], 2)))  # 5.17
        gate = self.gate(torch.cat([outputs, source, inputs], 2)).squeeze(2)
        if not cue:
            return Prediction(hidden, gate, attention), state
        plan_gate = self.plan_gate(torch.cat([hidden, inputs, cue.features[..., -2:]], 2)).squeeze(
            2
        )
        plan_gate = plan_gate.masked_fill(cue.word == PAD, SHUT)
        return Prediction(hidden, gate, attention, cue.word, plan_gate), state

    def loss(self, prediction: Prediction, batch: Batch) -> tuple[Tensor, Tensor]:
        """Equation 5.18: its sum, and each position's part of it [B, T], without gradient."""
        real, exact = tuple(batch.real), self.project.weight.dtype
        gate, words = prediction.gate[real].to(exact), batch.target[real]
        copied = (prediction.attention[real] * (batch.source[real[0]] == words[:, None])).sum(1)
        only_copied = words >= self.project.out_features
        log_generate = F.logsigmoid(gate).masked_fill(only_copied, -torch.inf)
        log_copy = F.logsigmoid(-gate) + copied.clamp_min(torch.finfo(copied.dtype).tiny).log()
        if prediction.pending is not None and prediction.plan_gate is not None:
            plan_gate = prediction.plan_gate[real].to(exact)
            planned = F.logsigmoid(plan_gate).masked_fill(prediction.pending[real] != words, SHUT)
            rest = F.logsigmoid(-plan_gate)
            log_generate, log_copy = log_generate + rest, torch.logaddexp(log_copy + rest, planned)
        known = words.masked_fill(only_copied, PAD)
        total, each = word_loss(
            prediction.hidden[real], self.project, known, log_generate, log_copy
        )
        return total, each.new_zeros(batch.target.shape).index_put_(real, each)

    def probabilities(self, prediction: Prediction, source: Tensor, ids: int) -> Tensor:
        """[B, N, V + the inputs' unknown words], and then zeros to fill `logit_rows`.

        `ids` is one more than the highest copyable id, which to read here would wait for a GPU.
        The result is by far a search's largest tensor, so it is made once and changed in place.
        """
        project, hidden = self.project, prediction.hidden.flatten(0, 1)
        rows = logit_rows(hidden, len(hidden), max(ids, project.out_features))
        logits = write_logits(rows, hidden, project.weight, project.bias)
        words = logits.view(*prediction.gate.shape, -1)
        generate = prediction.gate.sigmoid().unsqueeze(2)
        copied = prediction.attention * (1 - generate)
        copyable = source.unsqueeze(1).expand_as(copied)
        if prediction.pending is not None and prediction.plan_gate is not None:
            planned = prediction.plan_gate.sigmoid().unsqueeze(2)
            generate, copied = (
                generate * (1 - planned),
                torch.cat([copied * (1 - planned), planned], 2),
            )
            copyable = torch.cat([copyable, prediction.pending.unsqueeze(2)], 2)
        torch.softmax(words, 2, out=words).mul_(generate)
        return words.scatter_add_(2, copyable, copied)


def _attend(queries: Tensor, keys: Tensor, mask: Tensor) -> Tensor:
    """In fp32 at least, since the copy loss takes the logarithm of small weights."""
    scores = (queries @ keys.mT).masked_fill(~mask.unsqueeze(1), -torch.inf)
    return scores.softmax(2, torch.promote_types(scores.dtype, torch.float32))
