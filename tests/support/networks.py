"""Tiny 2018 systems and random examples for them."""

from dataclasses import replace

import torch

from rejoinder.config.load import load_settings
from rejoinder.models.encoding import keyphrase_sequence
from rejoinder.models.network import network_class
from rejoinder.text.tokens import END, EOS
from support.planners import WORDS, random_examples

SYSTEMS_2018 = [
    "seq2seq",
    "seq2seq-evidence",
    "dec-separate",
    "dec-separate-kp",
    "dec-shared",
    "dec-shared-kp",
]
SIZES = replace(
    load_settings().seq2seq,
    embedding=7,
    encoder=5,
    decoder=9,
    attention=6,
    dropout=0.0,
    max_sentences=3,
    max_keyphrases=4,
    min_reply_tokens=4,
    max_keyphrase_tokens=4,
)


def fresh_network(system, words=WORDS, **sizes):
    return network_class(system.kind)(replace(SIZES, **sizes), words, False, **system.options)


def random_network(system, seed=0, dtype=torch.float64, **sizes):
    """Weights large enough that every part moves the result, and sentences of many lengths."""
    torch.manual_seed(seed)
    network = fresh_network(system, **sizes).to(dtype).eval()
    for weight in network.parameters():
        weight.data += 0.4 * torch.randn_like(weight)
    network.words.weight.data[0] = 0
    for decoder in network.decoders:
        decoder.project.bias.data[[EOS, END]] += torch.tensor([2.0, 1.0])
    return network


def phrased_examples(count, seed=0):
    return [
        replace(e, keyphrases=keyphrase_sequence(e.bank, e.sentences, SIZES.max_keyphrases))
        for e in random_examples(count, seed)
    ]
