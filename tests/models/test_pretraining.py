import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.systems import load_system
from rejoinder.errors import UserError
from rejoinder.models.folder import Model
from rejoinder.models.pretraining import initialise
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import SPECIAL_TOKENS
from support.networks import fresh_network


def model(name, words, **sizes):
    vocabulary = Vocabulary((*SPECIAL_TOKENS, *words))
    network = fresh_network(load_system(name), len(vocabulary), **sizes)
    return Model(network, network.encoding(vocabulary, "none", "none"))


def test_every_decoder_takes_the_weights_and_words_are_matched_across_vocabularies():
    torch.manual_seed(0)
    source, started = model("seq2seq", "abcde"), model("dec-separate-kp", "cxay")
    fresh = {name: weights.clone() for name, weights in started.network.state_dict().items()}
    specials = len(SPECIAL_TOKENS)
    assert initialise(started, source) == specials + 2

    theirs = source.network.state_dict()
    for name, weights in started.network.state_dict().items():
        trained = theirs.get(name.replace("first_decoder", "decoder"))
        if name.startswith("keyphrase_attention"):
            assert_close(weights, fresh[name])
        elif len(weights) == specials + 4:
            (a, _, c, _, _), (_, x, _, y) = trained[specials:], fresh[name][specials:]
            assert_close(weights, torch.stack([*trained[:specials], c, x, a, y]))
        else:
            assert_close(weights, trained)


def test_other_sizes_are_named():
    with pytest.raises(UserError, match=r"seq2seq\.decoder is 9, but 4 in the pre-trained"):
        initialise(model("dec-shared", "ab"), model("seq2seq", "ab", decoder=4))
