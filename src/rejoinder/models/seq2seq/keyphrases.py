"""What Dec-separate and Dec-shared have in common: keyphrases first, and then the argument."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from rejoinder.config.settings import SearchSettings, Seq2seqSettings, TrainSettings
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.attention import Attention
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import States, beam_search, parted
from rejoinder.models.encoding import Encoding
from rejoinder.models.network import Losses, Outline
from rejoinder.models.seq2seq.decoder import Decoder, Decoding, Unrolled
from rejoinder.models.seq2seq.seq2seq import Encoded, Seq2seq
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import PAD, START


@dataclass(frozen=True)
class KeyphraseLosses(Losses):
    keyphrase_total: Tensor  # the sum of `keyphrases`, with its gradient
    keyphrases: Tensor  # [B]

    @property
    def totals(self) -> dict[str, Tensor]:
        return super().totals | {"keyphrase": self.keyphrase_total}


class KeyphraseNetwork(Seq2seq):
    """The keyphrases are one sequence, read from START: EOS parts them, and END follows the last.

    With `attend_keyphrases`, the argument has a second attention, over that sequence's states.
    """

    def __init__(
        self,
        settings: Seq2seqSettings,
        words: int,
        with_speakers: bool,
        attend_keyphrases: bool = False,
    ) -> None:
        super().__init__(settings, words, with_speakers)
        self.keyphrase_attention = None
        if attend_keyphrases:
            width = settings.decoder
            self.keyphrase_attention = Attention(width, width, settings.attention)

    @property
    @abstractmethod
    def keyphrase_decoder(self) -> Decoder: ...

    @abstractmethod
    def argument_start(self, encoded: Encoded, keyphrases: Unrolled) -> States: ...

    def forward(self, batch: Batch) -> KeyphraseLosses:
        encoded = self.encode(batch)
        unrolled = self._phrasing(encoded).force(batch.keyphrases)
        return KeyphraseLosses(
            *self.word_losses(self._arguing(encoded, unrolled, batch.keyphrases), batch),
            *self.keyphrase_decoder.loss(unrolled.outputs, batch.keyphrases),
        )

    def outline(
        self, batch: Batch, settings: SearchSettings, oracle: bool
    ) -> tuple[list[Outline], Decoding]:
        """The best keyphrases are read again as in training, so the argument starts alike."""
        encoded, tokens = self.encode(batch), batch.keyphrases
        phrasing = self._phrasing(encoded)
        if not oracle:
            rules = replace(settings, max_sentence_tokens=self.settings.max_keyphrase_tokens)
            found = [tokens.new_tensor(best.tokens) for best in beam_search(phrasing, rules)]
            tokens = pad_sequence(found, batch_first=True, padding_value=PAD)
        outlines = [Outline(keyphrases=[*filter(None, parted(row))]) for row in tokens.tolist()]
        return outlines, self._arguing(encoded, phrasing.force(tokens), tokens)

    def _phrasing(self, encoded: Encoded) -> Decoding:
        decoding = self.decoding(self.keyphrase_decoder, encoded)
        limit = torch.full_like(decoding.sentences, self.settings.max_keyphrases)
        return replace(decoding, sentences=limit, may_end_after=1, first=START)

    def _arguing(self, encoded: Encoded, keyphrases: Unrolled, tokens: Tensor) -> Decoding:
        decoding = self.decoding(self.decoder, encoded)
        readings = list(decoding.readings)
        if self.keyphrase_attention is not None:
            readings.append(self.keyphrase_attention.over(keyphrases.states, tokens != PAD))
        return replace(decoding, readings=readings, start=self.argument_start(encoded, keyphrases))

    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        share = self.settings.keyphrase_weight
        return {"word": 1 - share, "keyphrase": share}

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        plain = super().encoding(vocabulary, context, speakers)
        return replace(plain, max_keyphrases=self.settings.max_keyphrases)
