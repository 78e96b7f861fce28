"""Dec-shared: one decoder writes the keyphrases, and goes on from the last to the argument."""

from rejoinder.models.decoding.beam import States
from rejoinder.models.seq2seq.decoder import Decoder, Unrolled
from rejoinder.models.seq2seq.keyphrases import KeyphraseNetwork
from rejoinder.models.seq2seq.seq2seq import Encoded


class DecShared(KeyphraseNetwork):
    @property
    def keyphrase_decoder(self) -> Decoder:
        return self.decoder

    def argument_start(self, encoded: Encoded, keyphrases: Unrolled) -> States:
        return keyphrases.last


NETWORK = DecShared
