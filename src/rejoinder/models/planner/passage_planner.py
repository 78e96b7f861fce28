"""A planner with a loss on the passages, to learn how phrases are used (thesis, chapter 9).

Beside each target it is given a plan of one premise, and must write the evidence sentence that
the plan's phrases came from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.settings import ModelSettings, TrainSettings
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.batch import Batch
from rejoinder.models.encoding import FIRST_PHRASE, Encoding, Example
from rejoinder.models.pending import Pending
from rejoinder.models.planner.planner import PlanLosses, Planner
from rejoinder.models.reranking import source_sentences
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.store.rows import NetworkRow
from rejoinder.store.schemas import STYLES
from rejoinder.text.tokens import EOS, PAD, UNK, holds


@dataclass(frozen=True)
class PassageEncoding(Encoding):
    passage_tokens: int = 0

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*super().columns, "passages"]))

    def __call__(self, rows: Sequence[NetworkRow]) -> list[Example]:
        quotes = list(map(self._quote, rows))
        ids, _ = self.vocabulary.number(quotes)
        return [
            replace(
                example,
                extras=example.extras
                | {
                    "quote": [*(max(word, UNK) for word in ids[quote]), EOS] if quote else [PAD],
                    "quoted": [0] * FIRST_PHRASE + [holds(quote, p["tokens"]) for p in row["bank"]],
                },
            )
            for example, row, quote in zip(super().__call__(rows), rows, quotes, strict=True)
        ]

    def _quote(self, row: NetworkRow) -> str:
        """The sentence behind the first phrase that the target uses, or else the bank's first."""
        used = [at for sentence in row["sentences"] for at in sentence["selected"]]
        sentence = next(source_sentences(row, [*used, *range(len(row["bank"]))]), "")
        return " ".join(sentence.split()[: self.passage_tokens])


@dataclass(frozen=True)
class PassageLosses(PlanLosses):
    passage_total: Tensor

    @property
    def totals(self) -> dict[str, Tensor]:
        return super().totals | {"passage": self.passage_total}


class PassagePlanner(Planner):
    def __init__(
        self,
        settings: ModelSettings,
        words: int,
        with_speakers: bool,
        passage_weight: float,
        passage_tokens: int,
    ) -> None:
        super().__init__(settings, words, with_speakers)
        self.passage_weight, self.passage_tokens = passage_weight, passage_tokens

    def forward(self, batch: Batch) -> PassageLosses:
        memory, start = self.encode(batch)
        own, quoting = self.losses(batch, memory, start), _quoting(batch)
        if not quoting.real.numel():  # no example has any evidence
            return PassageLosses(**vars(own), passage_total=own.word_total.new_zeros(()))
        quoted = self.losses(quoting, memory, start)
        return PassageLosses(**vars(own), passage_total=quoted.word_total)

    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        return super().loss_weights(train) | {"passage": self.passage_weight}

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        tokens = self.passage_tokens
        return PassageEncoding(vocabulary, self.settings, context, speakers, passage_tokens=tokens)


def _quoting(batch: Batch) -> Batch:
    """The same inputs, with each quote as a target of one sentence."""
    quote, one = batch.extras["quote"], torch.ones_like(batch.sentences)
    plan = torch.stack([batch.selections[:, 0], batch.extras["quoted"].to(batch.selections)], 1)
    return replace(
        batch,
        selections=F.pad(plan, (0, 0, 0, 1)),
        styles=STYLES.index("premise") * one.unsqueeze(1),
        sentences=one,
        target=quote,
        sentence_of=torch.zeros_like(quote),
        real=(quote != PAD).nonzero().T,
        extras=dict.fromkeys(Pending._fields, torch.zeros_like(quote)),  # no word is pending
    )


NETWORK = PassagePlanner
