"""Stages `relevance/easy` and `relevance/hard`: the topic relevance model, fitted and tested."""

from copy import deepcopy
from typing import Any, get_args

import numpy as np
import torch
from torch.nn import functional as F

from rejoinder.config.load import flatten
from rejoinder.config.settings import Negatives, Settings
from rejoinder.errors import UserError
from rejoinder.evaluate.relevance import ranking_scores
from rejoinder.models.relevance import Questions, Relevance, questions, save_relevance
from rejoinder.models.vocabulary import read_vocabulary_table
from rejoinder.progress import bar, say
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import SPLITS
from rejoinder.store.tally import Tally
from rejoinder.train.relevance_lexicon import fit_lexicon
from rejoinder.train.relevance_pairs import Pairs, candidates, read_pairs

VERSION = 1


def train_relevance(
    root: Root, vocabulary: Result, negatives: Negatives, settings: Settings
) -> Result:
    stage, own = f"relevance/{negatives}", settings.relevance
    if own.pool < own.per_pair:
        raise UserError(f"relevance.pool must be at least relevance.per_pair ({own.per_pair}).")

    def work(folder: AnyPath) -> Outcome:
        say(f"{stage}: drawing negatives.")
        examples, tally = root.source(vocabulary, "examples"), Tally()
        train, validation, test = (read_pairs(examples, split, own, tally) for split in SPLITS)
        torch.manual_seed(own.seed)
        lexicon = fit_lexicon(read_vocabulary_table(vocabulary.data), train, own.embedding)
        model = Relevance(lexicon, own)
        asked, held_out = (_asked(model, pairs, negatives) for pairs in (train, validation))
        curve = _fit(stage, model, asked, held_out)
        save_relevance(folder / "data", model)
        tested = {kind: _test(model, test, kind) for kind in get_args(Negatives)}
        return Outcome(len(train.replies), tally, {"validation_mrr": curve, "test": tested})

    return root.build(Recipe(stage, VERSION, flatten(settings, "relevance"), [vocabulary]), work)


def _asked(model: Relevance, pairs: Pairs, negatives: Negatives, shift: int = 0) -> Questions:
    """With a shift, each reply's candidates are judged against another thread's post."""
    random = np.random.default_rng(model.settings.seed)
    chosen = candidates(pairs, negatives, model.settings, random)
    post_of = (pairs.post_of + shift) % len(pairs.posts)
    return questions(model.lexicon, pairs.posts, pairs.replies, post_of.tolist(), chosen.tolist())


def _fit(label: str, model: Relevance, train: Questions, validation: Questions) -> list[float]:
    """Minimise equation 1, and keep the best epoch's weights. Gives each epoch's MRR."""
    settings = model.settings
    optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate)
    curve: list[float] = []
    with bar(label, settings.epochs) as progress:
        for epoch in range(1, settings.epochs + 1):
            model.train()
            for rows in torch.randperm(len(train)).split(settings.batch_size):
                logits = model(train, rows)
                labels = torch.zeros_like(logits)
                labels[:, 0] = 1
                optimiser.zero_grad()
                F.binary_cross_entropy_with_logits(logits, labels).backward()
                optimiser.step()
            curve.append(ranking_scores(model.logits(validation))["mrr"])
            if curve[-1] == max(curve):
                best = deepcopy(model.state_dict())
            progress.show(epoch, note=f"epochs, validation MRR {curve[-1]:.1f}")
    model.load_state_dict(best)
    return curve


def _test(model: Relevance, pairs: Pairs, negatives: Negatives) -> dict[str, Any]:
    """Negatives are not typical replies: the wrong post shows how much that alone gives away."""
    logits = model.logits(_asked(model, pairs, negatives))
    shuffler = torch.Generator().manual_seed(model.settings.seed)
    return {
        "model": ranking_scores(logits),
        "wrong_post": ranking_scores(model.logits(_asked(model, pairs, negatives, shift=1))),
        "random": ranking_scores(torch.rand(logits.shape, generator=shuffler)),
    }
