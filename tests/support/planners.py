"""Tiny planners and random examples for them."""

import random
from dataclasses import replace

import torch

from rejoinder.config.load import load_settings
from rejoinder.models.encoding import FIRST_PHRASE, Example, Sentence
from rejoinder.models.planner.planner import Planner
from rejoinder.text.tokens import END, EOS, SPECIAL_TOKENS, START, UNK

WORDS = 30
SIZES = replace(
    load_settings("smoke").model,
    embedding=7,
    encoder=5,
    reader=4,
    output=9,
    dropout=0.0,
    max_sentences=4,
)


def random_planner(seed=0, speakers=True, dtype=torch.float64, **sizes):
    """Weights large enough that every part moves the result."""
    torch.manual_seed(seed)
    planner = Planner(replace(SIZES, **sizes), WORDS, speakers).to(dtype).eval()
    for weight in planner.parameters():
        weight.data += 0.4 * torch.randn_like(weight)
    planner.words.weight.data[0] = 0
    return planner


def random_examples(count, seed=0):
    """Of all lengths, with empty banks, empty selections, and words that can only be copied."""
    rng = random.Random(seed)
    known = [UNK, *range(len(SPECIAL_TOKENS), WORDS)]
    examples = []
    for number in range(count):
        copyable = list(range(WORDS, WORDS + rng.randrange(3)))
        source = rng.choices(known[1:], k=rng.randint(1, 14)) + copyable
        rng.shuffle(source)
        phrases = [rng.choices(known, k=rng.randint(1, 4)) for _ in range(number % 5)]
        slots = range(FIRST_PHRASE, FIRST_PHRASE + len(phrases))
        sentences = [
            Sentence(
                [*rng.choices(known + 3 * source, k=rng.randint(1, 6)), EOS],
                rng.randrange(3),
                [slot for slot in slots if rng.random() < 0.5],
            )
            for _ in range(rng.randint(1, 3))
        ]
        speakers = rng.choices(range(3), k=len(source))
        unknown = [f"rare{word}" for word in copyable]
        examples.append(Example(source, speakers, unknown, [[START], [END], *phrases], sentences))
    return examples
