"""Random examples of the thesis's shape, and the arithmetic that training on them needs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rejoinder.config.settings import ModelSettings, Settings
from rejoinder.models.batch import Batch
from rejoinder.models.encoding import Encoding
from rejoinder.models.folder import Model
from rejoinder.models.planner.planner import Planner
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.store.schemas import AUTHOR, OTHER, STYLES, Row
from rejoinder.text.tokens import PAD, SPECIAL_TOKENS

INPUT_TOKENS, TARGET_TOKENS, SENTENCE_TOKENS = 250, 60, 20  # on average
SHORTEST_INPUT, SHORTEST_TARGET = 101, 22  # that the filters let through
PHRASE_TOKENS, SELECTED = 3, 2


def random_model(settings: Settings, kind: type[Planner] = Planner) -> Model:
    """A multi-speaker planner with frozen embeddings, whose words start at Zipf's frequencies."""
    words = (f"w{rank}" for rank in range(settings.vocabulary.size))
    vocabulary = Vocabulary((*SPECIAL_TOKENS, *words))
    torch.manual_seed(settings.train.seed)
    sizes = replace(settings.model, copy_plan=False)  # the baseline has only the thesis's equations
    source = Planner(sizes, len(vocabulary), with_speakers=True)
    source.realiser.project.bias.data = -torch.arange(1.0, len(vocabulary) + 1).log()
    planner = kind(sizes, len(vocabulary), with_speakers=True)
    planner.load_state_dict(source.state_dict())
    planner.words.requires_grad_(False)
    return Model(planner, Encoding(vocabulary, sizes, "history", "learned"))


def random_rows(count: int, settings: Settings) -> Iterator[Row]:
    """Rows of the examples table. Lengths have a long tail, and a few words are unknown."""
    random = np.random.default_rng(settings.train.seed)
    limits, phrases = settings.model, settings.examples.bank_size

    def text(length: int) -> str:
        ranks = np.exp(random.uniform(0, np.log(1.3 * settings.vocabulary.size), length))
        return " ".join(f"w{rank - 1}" for rank in ranks.astype(int).tolist())

    def lengths(shortest: int, mean: int, longest: int) -> NDArray[np.int64]:
        drawn = random.gamma(1.5, size=count)
        for _ in range(20):  # cutting the tail lowers the mean
            drawn = np.minimum(drawn * (mean - shortest) / drawn.mean(), max(longest - shortest, 1))
        return shortest + drawn.round().astype(np.int64)

    inputs = lengths(SHORTEST_INPUT, INPUT_TOKENS, limits.max_input_tokens)
    targets = lengths(SHORTEST_TARGET, TARGET_TOKENS, limits.max_target_tokens)
    for number, (size, target) in enumerate(zip(inputs.tolist(), targets.tolist(), strict=True)):
        turn = size // 5
        sentences = np.array_split(np.arange(target), round(target / SENTENCE_TOKENS))
        yield {
            "sample_id": str(number),
            "post": text(size - 2 * turn),
            "history": [{"speaker": who, "tokens": text(turn - 1)} for who in (OTHER, AUTHOR)],
            "bank": [{"passage_id": "0", "tokens": text(PHRASE_TOKENS)} for _ in range(phrases)],
            "sentences": [
                {
                    "tokens": text(len(positions) - 1),
                    "style": STYLES[random.integers(len(STYLES))],
                    "selected": random.permutation(phrases)[:SELECTED].tolist(),
                }
                for positions in sentences
            ],
        }


def useful_operations(batch: Batch, sizes: ModelSettings, words: int) -> Tensor:
    """[B] floating-point operations of the matrix products on each example's real tokens.

    The backward pass is twice the forward one, less the gradient of the frozen embeddings.
    """
    inputs, targets = (batch.source != PAD).sum(1), (batch.target != PAD).sum(1)
    slots, plans = (batch.bank[..., 0] != PAD).sum(1), batch.sentences + 1
    embedding, hidden, phrase = sizes.embedding, 2 * sizes.encoder, 2 * sizes.reader

    def lstm(first: int, width: int, layers: int, directions: int = 1) -> int:
        reads = first + (layers - 1) * directions * width + layers * width
        return directions * 4 * width * reads

    plan = lstm(phrase, hidden, sizes.layers) + hidden + phrase * phrase
    plan += sizes.bilinear_selection * hidden * phrase + (phrase + hidden + len(STYLES)) * hidden
    word = lstm(hidden, hidden, sizes.layers) + hidden * (2 * hidden + embedding + phrase + 3)
    word += sizes.output * (2 * hidden + phrase + len(STYLES) + words)
    forward = (
        inputs * lstm(embedding, sizes.encoder, sizes.layers, 2)
        + slots * lstm(embedding, sizes.reader, 1, 2)
        + plans * (plan + 3 * slots * phrase)
        + targets * (word + 2 * inputs * hidden + 2 * slots * phrase)
    )
    frozen = embedding * (slots * 4 * phrase + targets * hidden)
    return 2 * (3 * forward - frozen)
