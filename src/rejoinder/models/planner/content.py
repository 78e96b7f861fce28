"""What to say: each sentence's phrases (thesis 5.3) and its style (5.4)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from rejoinder.config.settings import ModelSettings, SearchSettings
from rejoinder.models.batch import Batch
from rejoinder.models.encoder import Memory, State, decoder_lstm
from rejoinder.models.encoding import END_SLOT, FIRST_PHRASE, START_SLOT
from rejoinder.store.schemas import STYLES


@dataclass(frozen=True)
class Plan:
    selections: Tensor  # [B, I, M] true on each sentence's phrases
    states: Tensor  # [B, I, H] s_i
    styles: Tensor  # [B, I]
    sentences: Tensor  # [B] how many

    def select(self, rows: Tensor) -> "Plan":
        return Plan(**{name: tensor[rows] for name, tensor in vars(self).items()})


class ContentPlanner(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        hidden, phrase = 2 * settings.encoder, 2 * settings.reader
        self.max_sentences = settings.max_sentences
        self.lstm = decoder_lstm(phrase, hidden, settings.layers, settings.dropout)
        self.state_score = nn.Linear(hidden, 1)  # w_v
        self.history_query = nn.Linear(phrase, phrase, bias=False)  # W^c
        self.state_query = None
        if settings.bilinear_selection:
            self.state_query = nn.Linear(hidden, phrase, bias=False)
        self.style = nn.Sequential(
            nn.Linear(phrase + hidden, hidden), nn.Tanh(), nn.Linear(hidden, len(STYLES))
        )
        # q sums dozens of phrases, so a random W^c would start with saturated sigmoids.
        nn.init.zeros_(self.history_query.weight)

    def forward(
        self, memory: Memory, selections: Tensor, counts: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor, State]:
        """Read selections v_i [B, N, M], given how often each phrase was selected up to each.

        Returns s_i [B, N, H] (5.9), the logits of v_{i+1} [B, N, M] (5.8), the logits of sentence
        i's style [B, N, 3] (5.12), and the state to go on from.
        """
        selected = selections @ memory.phrases  # m_i (5.10)
        states, state = self.lstm(selected, state)
        query = self.history_query(counts @ memory.phrases)  # q_i W^c (5.6)
        if self.state_query is not None:
            query = query + self.state_query(states)
        next_logits = self.state_score(states) + query @ memory.phrases.mT
        return states, next_logits, self.style(torch.cat([selected, states], 2)), state

    def plan(self, memory: Memory, state: State, settings: SearchSettings) -> Plan:
        """Select from Start until End. No step reads a word, so the plan is made before any."""
        selection = torch.zeros_like(memory.phrases[:, None, :, 0])
        selection[..., START_SLOT] = 1
        counts = selection
        going = torch.ones_like(memory.bank_mask[:, 0])
        sentences = torch.zeros_like(going, dtype=torch.long)
        unended = torch.ones_like(selection[:, 0, 0])  # the probability that no step so far ended
        steps = []
        for step in range(self.max_sentences + 1):
            states, logits, styles, state = self(memory, selection, counts, state)
            probabilities = logits.sigmoid() * memory.bank_mask.unsqueeze(1)
            if step:
                steps.append((selection.bool(), states, styles.argmax(2)))
                sentences += going
                ends = probabilities[:, 0, END_SLOT]
                unended = unended * (1 - ends)
                ended = 1 - unended if settings.selection != "threshold" else ends
                going = going & (ended <= settings.select_above)
                if not going.any():
                    break
            probabilities[..., :FIRST_PHRASE] = 0
            if settings.selection == "likeliest":
                probabilities = probabilities * (counts == 0)
            selection = select(probabilities, settings).to(counts.dtype)
            counts = counts + selection
        selections, states, styles = (torch.cat(part, 1) for part in zip(*steps, strict=True))
        return Plan(selections, states, styles, sentences)

    def follow(self, memory: Memory, state: State, batch: Batch) -> Plan:
        """The targets' own plans."""
        read = batch.selections[:, :-1].to(memory.phrases.dtype)
        states, *_ = self(memory, read, read.cumsum(1), state)
        return Plan(read[:, 1:].bool(), states[:, 1:], batch.styles, batch.sentences)


def select(probabilities: Tensor, settings: SearchSettings) -> Tensor:
    """Which phrases to take, along the last dimension. One at probability 0 is never taken.

    Where many phrases would do, none passes a threshold of 0.5, though the model expects several
    to be used. `expected` takes that many. For a model that is sure, the two rules agree.
    `likeliest` takes one, so that every sentence has something to say.
    """
    if settings.selection == "threshold":
        return probabilities > settings.select_above
    ranks = probabilities.argsort(dim=-1, descending=True, stable=True).argsort(-1)
    if settings.selection == "likeliest":
        return (ranks == 0) & (probabilities > 0)
    return ranks < probabilities.sum(-1, keepdim=True).round()
