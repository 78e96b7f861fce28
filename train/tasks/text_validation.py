"""Scoring a text network in training, with each rank taking its share of the examples."""

from collections.abc import Iterator
from itertools import islice, takewhile
from threading import Event

import numpy as np
from torch import Tensor

from rejoinder.config.settings import Settings
from rejoinder.devices.world import World
from rejoinder.evaluate.likelihood import likelihood_counts, likelihood_scores
from rejoinder.evaluate.replies import target_tokens
from rejoinder.evaluate.scores.bleu import bleu, bleu_statistics
from rejoinder.models.decoding.drafts import network_replies
from rejoinder.models.folder import Model
from rejoinder.store.paths import AnyPath
from rejoinder.store.rows import ExampleRow
from rejoinder.store.splits import read_examples
from rejoinder.text.tokens import tokenized
from rejoinder.tracking.metrics import Record


def validate(
    model: Model, folder: AnyPath, unigram: Tensor, settings: Settings, world: World, stop: Event
) -> Record | None:
    """On the split's first rows, which are a random sample, each against its own target."""
    search, size = settings.validation, settings.run.decode_batch_on(world.device.type)

    def rows() -> Iterator[ExampleRow]:
        every = read_examples(folder, ["sample_id", *model.encoding.columns])
        ours = islice(every, world.rank, settings.train.validation_examples or None, world.size)
        return takewhile(lambda _: not stop.is_set(), ours)

    targets = [[target_tokens(row)] for row in rows()]
    replies = network_replies(rows(), model, search, size)
    outputs = [tokenized(reply.text) for reply in takewhile(lambda _: not stop.is_set(), replies)]
    counts = likelihood_counts(rows(), model, unigram, search, size)
    if world.any(stop.is_set())[0]:
        return None
    scores = likelihood_scores(world.gather(counts))
    statistics = np.sum(world.gather(bleu_statistics(outputs, targets).sum(0)), axis=0)
    scores["bleu2"] = bleu(statistics)
    scores["length"] = int(statistics[0]) / sum(world.gather(len(outputs)))
    return scores
