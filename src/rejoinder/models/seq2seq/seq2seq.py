"""The plain encoder and decoder of Hua and Wang (2018), on which their other systems build."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rejoinder.config.settings import SearchSettings, Seq2seqSettings, TrainSettings
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import States
from rejoinder.models.encoder import BiLSTM
from rejoinder.models.encoding import Encoding
from rejoinder.models.network import Losses, Network, Outline, speaker_embedding
from rejoinder.models.seq2seq.decoder import Decoder, Decoding
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import END, PAD


@dataclass(frozen=True)
class Encoded:
    states: Tensor  # [B, L, 2 encoder]
    mask: Tensor  # [B, L]
    start: States


class Seq2seq(Network):
    """It writes the planner's tokens, but for an END in place of the last EOS, and cannot copy."""

    section = optimised_by = "seq2seq"
    settings: Seq2seqSettings

    def __init__(self, settings: Seq2seqSettings, words: int, with_speakers: bool) -> None:
        super().__init__(settings, words)
        self.encoder = BiLSTM(
            settings.embedding, settings.encoder, settings.layers, settings.dropout
        )
        self.to_hidden = nn.Linear(2 * settings.encoder, settings.decoder)
        self.to_cell = nn.Linear(2 * settings.encoder, settings.decoder)
        self.decoder = Decoder(settings, words)
        self.speakers = speaker_embedding(settings.embedding) if with_speakers else None

    def forward(self, batch: Batch) -> Losses:
        return Losses(*self.word_losses(self.decoding(self.decoder, self.encode(batch)), batch))

    def outline(
        self, batch: Batch, settings: SearchSettings, oracle: bool
    ) -> tuple[list[Outline], Decoding]:
        return [Outline()] * len(batch.source), self.decoding(self.decoder, self.encode(batch))

    def encode(self, batch: Batch) -> Encoded:
        """Each layer's last states, through a linear map, start that layer of a decoder."""
        mask, exact = batch.source != PAD, self.words.weight.dtype
        states, (hidden, cell) = self.encoder(self.embed_input(batch), mask)
        hidden, cell = self.to_hidden(hidden).tanh().to(exact), self.to_cell(cell).to(exact)
        layers = (part for layer in zip(hidden, cell, strict=True) for part in layer)
        return Encoded(states, mask, (torch.zeros_like(hidden[0]), *layers))

    def decoding(self, decoder: Decoder, encoded: Encoded) -> Decoding:
        reading = decoder.attention.over(encoded.states, encoded.mask)
        limit = torch.full((len(encoded.mask),), self.settings.max_sentences, device=self.device)
        shortest = self.settings.min_reply_tokens
        return Decoding(decoder, self.embed, [reading], encoded.start, limit, shortest)

    def word_losses(self, decoding: Decoding, batch: Batch) -> tuple[Tensor, Tensor]:
        real = batch.target != PAD
        last = real & ~F.pad(real[:, 1:], (0, 1))
        target = self.known(batch.target).masked_fill(last, END)
        return decoding.decoder.loss(decoding.force(target).outputs, target)

    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        return {"word": 1.0}

    def optimiser(self, trained: Iterable[Tensor], train: TrainSettings) -> torch.optim.Optimizer:
        rate = self.settings.learning_rate
        return torch.optim.Adam(trained, rate, fused=self.device.type == "cpu" or None)

    def start_at(self, unigram: Tensor) -> None:
        for decoder in self.decoders:
            decoder.start_at(unigram)

    @property
    def decoders(self) -> list[Decoder]:
        return [module for module in self.children() if isinstance(module, Decoder)]

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        plain = super().encoding(vocabulary, context, speakers)
        return replace(plain, evidence_sentences=self.settings.evidence_sentences)


NETWORK = Seq2seq
