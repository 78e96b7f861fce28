"""Dec-separate: the keyphrases and the argument each have a decoder, started by the encoder."""

from rejoinder.config.settings import Seq2seqSettings
from rejoinder.models.decoding.beam import States
from rejoinder.models.seq2seq.decoder import Decoder, Unrolled
from rejoinder.models.seq2seq.keyphrases import KeyphraseNetwork
from rejoinder.models.seq2seq.seq2seq import Encoded


class DecSeparate(KeyphraseNetwork):
    def __init__(
        self, settings: Seq2seqSettings, words: int, with_speakers: bool, **options: bool
    ) -> None:
        super().__init__(settings, words, with_speakers, **options)
        self.first_decoder = Decoder(settings, words)

    @property
    def keyphrase_decoder(self) -> Decoder:
        return self.first_decoder

    def argument_start(self, encoded: Encoded, keyphrases: Unrolled) -> States:
        return encoded.start


NETWORK = DecSeparate
