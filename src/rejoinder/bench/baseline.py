"""The same model and search written the usual way, to be timed beside ours.

The tests hold both to the same losses and outputs.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from rejoinder.config.settings import ModelSettings, SearchSettings
from rejoinder.models.batch import Batch, collate
from rejoinder.models.encoder import BiLSTM, State
from rejoinder.models.encoding import Example
from rejoinder.models.planner.planner import Planner
from rejoinder.models.planner.realiser import Prediction, Realiser
from rejoinder.text.tokens import BOS, EOS, PAD, SPECIAL_TOKENS


class PackedBiLSTM(BiLSTM):
    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, State]:
        lengths = mask.sum(1).cpu()
        packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
        hiddens, cells = [], []
        for number, layer in enumerate(self.layers):
            tokens = self.dropout(packed.data) if number else packed.data
            packed, (hidden, cell) = layer(packed._replace(data=F.pad(tokens, (0, 1))))
            hiddens.append(torch.cat(tuple(hidden), 1))
            cells.append(torch.cat(tuple(cell), 1))
        states, _ = pad_packed_sequence(packed, batch_first=True, total_length=mask.size(1))
        return states, (torch.stack(hiddens), torch.stack(cells))


class UsualRealiser(Realiser):
    def loss(self, prediction: Prediction, batch: Batch) -> tuple[Tensor, Tensor]:
        """Every position is projected to the vocabulary, and padding is masked afterwards."""
        target, known = batch.target, batch.target < self.project.out_features
        logits = self.project(prediction.hidden).flatten(0, 1)
        surprise = F.cross_entropy(logits, (target * known).flatten(), reduction="none")
        generated = (-surprise.view_as(target)).exp() * known
        copied = (prediction.attention * (batch.source[:, None] == target[..., None])).sum(2)
        gate = prediction.gate.sigmoid()
        each = -(gate * generated + (1 - gate) * copied).masked_fill(target == PAD, 1).log()
        return each.sum(), each.detach()


class UsualPlanner(Planner):
    def __init__(self, settings: ModelSettings, words: int, with_speakers: bool) -> None:
        super().__init__(settings, words, with_speakers)
        self.encoder = PackedBiLSTM(
            settings.embedding, settings.encoder, settings.layers, settings.dropout
        )
        self.reader = PackedBiLSTM(settings.embedding, settings.reader)
        self.realiser = UsualRealiser(settings, words)


@dataclass(frozen=True)
class Hypothesis:
    score: float
    tokens: list[int]
    state: State

    def barred(self, settings: SearchSettings) -> list[int]:
        written = [*reversed(self.tokens), EOS].index(EOS)
        barred = [token for token in range(len(SPECIAL_TOKENS)) if token != EOS or not written]
        if settings.block_trigrams:
            words = [token for token in self.tokens if token != EOS]
            trigrams = zip(words, words[1:], words[2:], strict=False)
            barred += [third for *pair, third in trigrams if pair == words[-2:]]
        return barred

    def must_stop(self, settings: SearchSettings) -> bool:
        return [*reversed(self.tokens), EOS].index(EOS) >= settings.max_sentence_tokens


@torch.inference_mode()
def usual_search(planner: Planner, example: Example, settings: SearchSettings) -> list[int]:
    """One input at a time, with a list of hypotheses that take each step together."""
    memory, start = planner.encode(collate([example]).to(planner.device))
    plan = planner.content.plan(memory, start, settings)
    sentences = int(plan.sentences[0])
    beam: list[Hypothesis] = [Hypothesis(0.0, [], start)]
    ended: list[Hypothesis] = []
    while beam and len(ended) < settings.beam:
        at = [hypothesis.tokens.count(EOS) for hypothesis in beam]
        previous = memory.source.new_tensor([[[BOS, *h.tokens][-1] for h in beam]])
        state = tuple(torch.cat([h.state[part] for h in beam], 1) for part in (0, 1))
        prediction, (hidden, cell) = planner.realiser(
            memory, planner.embed(previous), plan.states[:, at], plan.styles[:, at], state
        )
        scores = _log_probabilities(planner.realiser.project, prediction, memory.source, example)
        candidates = []
        for number, (hypothesis, row) in enumerate(zip(beam, scores, strict=True)):
            row[hypothesis.barred(settings)] = -torch.inf
            stop = hypothesis.must_stop(settings)
            words = [EOS] if stop else row.topk(settings.beam).indices.tolist()
            after = hidden[:, number, None], cell[:, number, None]
            candidates += [
                Hypothesis(hypothesis.score + score, [*hypothesis.tokens, word], after)
                for word, score in zip(words, row[words].tolist(), strict=True)
            ]
        best = sorted(candidates, key=lambda h: -h.score)[: settings.beam]
        ended += [h for h in best if h.tokens.count(EOS) == sentences]
        beam = [h for h in best if h.tokens.count(EOS) < sentences]
    return max(ended, key=lambda h: h.score / len(h.tokens)).tokens


def _log_probabilities(
    project: nn.Linear, prediction: Prediction, source: Tensor, example: Example
) -> Tensor:
    gate = prediction.gate[0, :, None].sigmoid()
    generated = F.pad(gate * project(prediction.hidden[0]).softmax(1), (0, len(example.unknown)))
    copied = (1 - gate) * prediction.attention[0]
    return generated.scatter_add(1, source.expand_as(copied), copied).log()
