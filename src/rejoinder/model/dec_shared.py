"""Dec-shared: one decoder writes the keyphrases, and goes on from the last to the argument."""

from rejoinder.model.beam import States
from rejoinder.model.decoder import Decoder, Unrolled
from rejoinder.model.keyphrases import KeyphraseNetwork
from rejoinder.model.seq2seq import Encoded


class DecShared(KeyphraseNetwork):
    @property
    def keyphrase_decoder(self) -> Decoder:
        return self.decoder

    def argument_start(self, encoded: Encoded, keyphrases: Unrolled) -> States:
        return keyphrases.last


NETWORK = DecShared
