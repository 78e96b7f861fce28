"""Stages `relevance/easy` and `relevance/hard`: the topic relevance model, fitted and tested."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.load import flatten
from rejoinder.config.setting_types import Negatives
from rejoinder.config.settings import Settings
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.evaluate.ranking import ranking_scores
from rejoinder.models.relevance_model import Questions, Relevance, questions, save_relevance
from rejoinder.models.vocabulary import read_vocabulary_table
from rejoinder.progress import say
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Recipe, Result, Root
from rejoinder.store.schemas import SPLITS
from rejoinder.store.tally import Tally
from rejoinder.tracking.metrics import Record
from rejoinder.train.in_memory import InMemoryTask
from rejoinder.train.parts import Tensors
from rejoinder.train.stage import train_stage
from rejoinder.train.task import Hyperparameters, Loss
from rejoinder.train.tasks.relevance_lexicon import fit_lexicon
from rejoinder.train.tasks.relevance_pairs import Pairs, candidates, read_pairs

VERSION = 1


class RelevanceTask(InMemoryTask):
    """Minimises the supplement's equation 1, and keeps the epoch with the best MRR."""

    model: Relevance
    best_by = "mrr"

    def __init__(
        self,
        root: Root,
        vocabulary: Result,
        negatives: Negatives,
        settings: Settings,
        world: World,
        tally: Tally,
    ) -> None:
        name, own = f"relevance/{negatives}", settings.relevance
        say(f"{name}: drawing negatives.")
        examples = root.source(vocabulary, "examples")
        training, validation, self._test = (read_pairs(examples, s, own, tally) for s in SPLITS)
        torch.manual_seed(own.seed)
        lexicon = fit_lexicon(read_vocabulary_table(vocabulary.data), training, own.embedding)
        chosen = Hyperparameters(
            section="relevance", seed=own.seed, batch_size=own.batch_size, epochs=own.epochs
        )
        model = Relevance(lexicon, own)
        super().__init__(name, model, len(training.replies), chosen, settings, world)
        self._training = _asked(model, training, negatives)
        self._validation = _asked(model, validation, negatives)

    def collate(self, numbers: list[int]) -> Tensors:
        return self._training.batch(torch.tensor(numbers))

    def loss(self, batch: Tensors) -> Loss:
        logits = self.model(**batch)
        labels = torch.zeros_like(logits)
        labels[:, 0] = 1
        return Loss(F.binary_cross_entropy_with_logits(logits, labels), len(logits))

    def optimiser(self, trained: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.Adam(trained, self.settings.relevance.learning_rate)

    def validate(self, stop: Event) -> Record:
        return ranking_scores(self.model.logits(self._validation))

    def describe(self, scores: Record) -> str:
        return f"MRR {scores['mrr']:.1f}"

    def export(self, folder: AnyPath) -> None:
        save_relevance(folder, self.model)

    def mlflow_run(self, recipe: Recipe) -> None:
        """It has no run: the manifest holds its one curve."""

    def details(self, records: list[Record]) -> dict[str, Any]:
        return {
            "validation_mrr": [r["validation_mrr"] for r in records if "validation_mrr" in r],
            "test": {kind: _test(self.model, self._test, kind) for kind in get_args(Negatives)},
        }


def train(root: Root, settings: Settings, world: World) -> Result:
    """Both models. The result is that of hard negatives, which `evaluate` prefers."""
    vocabulary = root.require("vocabulary", "prepare")
    _train(root, vocabulary, "easy", settings, world)
    return _train(root, vocabulary, "hard", settings, world)


def train_relevance(
    root: Root, vocabulary: Result, negatives: Negatives, settings: Settings
) -> Result:
    """One model, in this process and on the CPU, whichever engine the large networks are given."""
    alone = replace(settings, engine=replace(settings.engine, name="auto", accumulate=1))
    return _train(root, vocabulary, negatives, alone, World(torch.device("cpu")))


def _train(
    root: Root, vocabulary: Result, negatives: Negatives, settings: Settings, world: World
) -> Result:
    own = settings.relevance
    if own.pool < own.per_pair:
        raise UserError(f"relevance.pool must be at least relevance.per_pair ({own.per_pair}).")
    recipe = Recipe(f"relevance/{negatives}", VERSION, flatten(settings, "relevance"), [vocabulary])
    new_task = partial(RelevanceTask, root, vocabulary, negatives, settings, world)
    return train_stage(root, recipe, world, new_task)


def _asked(model: Relevance, pairs: Pairs, negatives: Negatives, shift: int = 0) -> Questions:
    """With a shift, each reply's candidates are judged against another thread's post."""
    random = np.random.default_rng(model.settings.seed)
    chosen = candidates(pairs, negatives, model.settings, random)
    post_of = (pairs.post_of + shift) % len(pairs.posts)
    return questions(model.lexicon, pairs.posts, pairs.replies, post_of.tolist(), chosen.tolist())


def _test(model: Relevance, pairs: Pairs, negatives: Negatives) -> dict[str, Any]:
    """Negatives are not typical replies: the wrong post shows how much that alone gives away."""
    logits = model.logits(_asked(model, pairs, negatives))
    shuffler = torch.Generator().manual_seed(model.settings.seed)
    return {
        "model": ranking_scores(logits),
        "wrong_post": ranking_scores(model.logits(_asked(model, pairs, negatives, shift=1))),
        "random": ranking_scores(torch.rand(logits.shape, generator=shuffler)),
    }
