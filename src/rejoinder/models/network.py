"""What the trainer, the search and the model folder ask of every trained system."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from rejoinder.config.setting_types import Precision
from rejoinder.config.settings import NetworkSettings, SearchSettings, Settings, TrainSettings
from rejoinder.config.systems import FAMILIES, Context, Speakers
from rejoinder.errors import UserError
from rejoinder.models.batch import Batch
from rejoinder.models.decoding.beam import Writer
from rejoinder.models.encoding import Encoding
from rejoinder.models.vocabulary import Vocabulary, VocabularyTable
from rejoinder.models.weights import load_weights, save_weights
from rejoinder.store.paths import AnyPath
from rejoinder.text.tokens import PAD, UNK

WEIGHTS = "weights.safetensors"
SPEAKERS = 3
SPEAKER_SCALE = 0.01  # so that at first they do not drown the words
EMBEDDING_SCALE = 0.5  # about that of GloVe


@dataclass(frozen=True)
class Losses:
    """Negative log-likelihoods, summed within each example."""

    word_total: Tensor  # the sum of `words`, with its gradient
    words: Tensor  # [B]

    @property
    def totals(self) -> dict[str, Tensor]:
        return {"word": self.word_total}

    def objective(self, **weights: float) -> Tensor:
        """The weighted sum of `totals`, averaged over the batch."""
        terms = [weights.get(name, 1.0) * total for name, total in self.totals.items()]
        return torch.stack(terms).sum() / len(self.words)


@dataclass(frozen=True)
class Outline:
    """What a network settles about one reply before its first word."""

    styles: list[int] = field(default_factory=list)  # of each sentence
    selected: list[list[int]] = field(default_factory=list)  # each sentence's slots of the bank
    keyphrases: list[list[int]] = field(default_factory=list)


class Network(nn.Module, ABC):
    """A system's `kind` names a module in one of the FAMILIES, whose NETWORK is one of these.

    It is built as NETWORK(settings, words, with_speakers, **the system's options).
    """

    section: ClassVar[str]  # of the settings, which holds its sizes
    optimised_by: ClassVar[str]  # the section that holds its learning rate
    trigram_tokens: ClassVar[int] = 3  # the search never repeats a run of so many
    refused_precisions: tuple[Precision, ...] = ()  # those that it cannot be trained in
    speakers: nn.Embedding | None

    def __init__(self, settings: NetworkSettings, words: int) -> None:
        super().__init__()
        self.settings = settings
        self.words = nn.Embedding(words, settings.embedding, padding_idx=PAD)
        self.words.weight.data *= EMBEDDING_SCALE

    @abstractmethod
    def forward(self, batch: Batch) -> Losses:
        """Teacher forcing."""

    @abstractmethod
    def outline(
        self, batch: Batch, settings: SearchSettings, oracle: bool
    ) -> tuple[list[Outline], Writer]:
        """All that comes before the search for words. An oracle takes the target's outline."""

    @abstractmethod
    def loss_weights(self, train: TrainSettings) -> dict[str, float]:
        """For each of its losses' `totals`."""

    @abstractmethod
    def optimiser(self, trained: Iterable[Tensor], train: TrainSettings) -> torch.optim.Optimizer:
        """Adagrad or Adam, whose states the engines can save."""

    @abstractmethod
    def start_at(self, unigram: Tensor) -> None:
        """Bias the output to these log-probabilities, which saves learning word frequencies."""

    def encoding(self, vocabulary: Vocabulary, context: Context, speakers: Speakers) -> Encoding:
        return Encoding(vocabulary, self.settings, context, speakers)

    @classmethod
    def options(cls, settings: Settings) -> dict[str, Any]:
        """What it needs of the settings beyond its section, to be added to a system's options."""
        return {}

    @classmethod
    def load(cls, folder: AnyPath, *arguments: Any, **options: Any) -> Self:
        network = cls(*arguments, **options)
        network.load_state_dict(load_weights(folder / WEIGHTS))
        return network

    def save(self, folder: AnyPath) -> None:
        save_weights(folder / WEIGHTS, self.state_dict())

    @property
    def device(self) -> torch.device:
        return self.words.weight.device

    def known(self, ids: Tensor) -> Tensor:
        """A word that can only be copied becomes the unknown word."""
        return ids.masked_fill(ids >= self.words.num_embeddings, UNK)

    def embed(self, ids: Tensor) -> Tensor:
        embedded: Tensor = self.words(self.known(ids))
        return embedded

    def embed_input(self, batch: Batch) -> Tensor:
        words = self.embed(batch.source)
        return words if self.speakers is None else words + self.speakers(batch.speakers)


def speaker_embedding(width: int) -> nn.Embedding:
    speakers = nn.Embedding(SPEAKERS, width)
    speakers.weight.data *= SPEAKER_SCALE
    return speakers


def network_class(kind: str) -> Any:
    for family in FAMILIES:
        module = f"{__package__}.{family}.{kind}"
        if kind.isidentifier() and find_spec(module) and hasattr(import_module(module), "NETWORK"):
            return import_module(module).NETWORK
    raise UserError(f"This release has no network of the kind '{kind}'. Upgrade rejoinder.")


def new_network(
    kind: str,
    settings: NetworkSettings,
    table: VocabularyTable,
    with_speakers: bool,
    options: Mapping[str, Any],
) -> Network:
    """Given vectors set the embedding's width and freeze it; other words keep a random vector."""
    if table.vectors:
        settings = replace(settings, embedding=len(next(iter(table.vectors.values()))))
    network: Network = network_class(kind)(
        settings, len(table.vocabulary), with_speakers, **options
    )
    network.start_at(table.unigram)
    if table.vectors:
        network.words.weight.data[list(table.vectors)] = torch.stack(list(table.vectors.values()))
        network.words.requires_grad_(False)
    return network
