"""The whole model of chapter 5, and its three losses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.settings import ModelSettings, SearchSettings, TrainSettings
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import States, Writer
from rejoinder.models.encoder import Memory, State
from rejoinder.models.encoding import START_SLOT
from rejoinder.models.network import Losses, Outline, speaker_embedding
from rejoinder.models.pending import Pending, Queues
from rejoinder.models.planner.content import Plan
from rejoinder.models.planner.planning_network import PlanningNetwork, plan_outlines
from rejoinder.models.planner.realiser import Cue, Realiser
from rejoinder.text.tokens import BOS, EOS, PAD

ADAM_BETAS = (0.9, 0.98)  # the usual 0.999 remembers too far back for a few thousand steps


@dataclass(frozen=True)
class PlanLosses(Losses):
    """The terms of equation 5.19. `words` is 5.18."""

    selection: Tensor  # [B] (5.11)
    style: Tensor  # [B] (5.13)
    selection_logits: Tensor  # [B, I + 1, M] for each sentence, then for End

    @property
    def totals(self) -> dict[str, Tensor]:
        return super().totals | {"selection": self.selection.sum(), "style": self.style.sum()}


class Planner(PlanningNetwork):
    optimised_by = "train"

    def __init__(self, settings: ModelSettings, words: int, with_speakers: bool) -> None:
        super().__init__(settings, words)
        self.realiser = Realiser(settings, words)
        # Made last, so that with one seed all other weights start alike with and without it.
        self.speakers = speaker_embedding(settings.embedding) if with_speakers else None

    def forward(self, batch: Batch) -> PlanLosses:
        """Teacher forcing: one call of each LSTM for the whole batch."""
        return self.losses(batch, *self.encode(batch))

    def losses(self, batch: Batch, memory: Memory, start: State) -> PlanLosses:
        exact = self.words.weight.dtype  # losses are never taken in autocast's lower precision
        selections = batch.selections.to(exact)
        read, expected = selections[:, :-1], selections[:, 1:]
        states, selection_logits, style_logits, _ = self.content(
            memory, read, read.cumsum(1), start
        )

        selection_logits, style_logits = selection_logits.to(exact), style_logits.to(exact)
        real_steps = torch.arange(read.size(1), device=self.device) <= batch.sentences.unsqueeze(1)
        decided = real_steps.unsqueeze(2) & memory.bank_mask.unsqueeze(1)
        decided[..., START_SLOT] = False
        selection = F.binary_cross_entropy_with_logits(selection_logits, expected, reduction="none")
        # Step 0 read Start, so sentence i is step i + 1.
        style = F.cross_entropy(style_logits[:, 1:].mT, batch.styles, reduction="none")

        previous = F.pad(batch.target[:, :-1], (1, 0), value=BOS)
        plan_states = states[:, 1:].take_along_dim(batch.sentence_of.unsqueeze(2), 1)
        styles = batch.styles.gather(1, batch.sentence_of)
        cue = None
        if self.settings.copy_plan:
            cue = self.cue(Pending(*(batch.extras[name] for name in Pending._fields)))
        prediction, _ = self.realiser(memory, self.embed(previous), plan_states, styles, start, cue)
        word_total, words = self.realiser.loss(prediction, batch)
        return PlanLosses(
            word_total,
            words.sum(1),
            (selection * decided).sum((1, 2)),
            (style * real_steps[:, 1:]).sum(1),
            selection_logits,
        )

    def cue(self, pending: Pending) -> Cue:
        word, head, said = pending
        embedded = [self.embed(word), self.embed(head)]
        flags = torch.stack([word != PAD, said > 0], 2).to(embedded[0].dtype)
        return Cue(word, torch.cat([*embedded, flags], 2))

    def outline(
        self, batch: Batch, settings: SearchSettings, oracle: bool
    ) -> tuple[list[Outline], Writer]:
        memory, start = self.encode(batch)
        plan = self.plan(batch, memory, start, settings, oracle)
        states = tuple(state.transpose(0, 1) for state in start)
        queues = Queues.of(batch.bank, plan.selections) if self.settings.copy_plan else None
        places = (torch.zeros_like(plan.sentences),) if queues else ()
        return plan_outlines(plan), Realising(self, memory, plan, states + places, queues)

    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        return {"word": 1.0, "selection": train.selection_weight, "style": train.style_weight}

    def optimiser(self, trained: Iterable[Tensor], train: TrainSettings) -> torch.optim.Optimizer:
        """Adagrad is as in the thesis's 6.2."""
        if train.optimiser == "adam":
            return torch.optim.Adam(trained, train.learning_rate, ADAM_BETAS, fused=True)
        return torch.optim.Adagrad(
            trained,
            lr=train.learning_rate,
            initial_accumulator_value=train.initial_accumulator,
            fused=self.device.type == "cpu" or None,
        )

    def start_at(self, unigram: Tensor) -> None:
        self.realiser.project.bias.data.copy_(unigram)


@dataclass(frozen=True)
class Realising:
    """The realiser, ready to write each sentence of a plan."""

    planner: Planner
    memory: Memory
    plan: Plan
    start: States  # hidden and cell, each [B, layers, H]; then, with queues, the place in one [B]
    queues: Queues | None = None
    may_end_after: None = None

    @property
    def sentences(self) -> Tensor:
        return self.plan.sentences

    def step(self, previous: Tensor, sentence: Tensor, state: States) -> tuple[Tensor, States]:
        plan, realiser = self.plan, self.planner.realiser
        rows = torch.arange(len(sentence), device=sentence.device).unsqueeze(1)
        planned = rows, sentence.clamp_max(plan.styles.size(1) - 1)
        cue, places = None, state[2:]
        if self.queues:
            begins = previous == EOS  # and then the place was in the last sentence's queue
            at = self.queues.after(planned[1], places[0].masked_fill(begins, 0), previous)
            cue, places = self.planner.cue(self.queues.pending(planned[1], at)), (at,)
        prediction, state = realiser(
            self.memory,
            self.planner.embed(previous),
            plan.states[planned],
            plan.styles[planned],
            tuple(part.flatten(0, 1).transpose(0, 1).contiguous() for part in state[:2]),
            cue,
        )
        state = tuple(part.transpose(0, 1).unflatten(0, previous.shape) for part in state)
        return realiser.probabilities(
            prediction, self.memory.source, self._copyable_ids
        ), state + places

    @cached_property
    def _copyable_ids(self) -> int:
        highest = self.memory.source.max()
        return int(highest.maximum(self.queues.places.max()) if self.queues else highest) + 1

    def select(self, rows: Tensor) -> "Realising":
        memory, plan = self.memory.select(rows), self.plan.select(rows)
        start, queues = tuple(s[rows] for s in self.start), self.queues
        queues = queues and Queues(queues.places[rows])
        return replace(self, memory=memory, plan=plan, start=start, queues=queues)


NETWORK = Planner
