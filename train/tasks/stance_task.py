"""Stage `models/stance`: an adapter that tells which side a text takes, and how good it is."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.corpus.stance_pairs import Labelled, read_labelled
from rejoinder.devices.world import World
from rejoinder.evaluate.agreement import macro_f1
from rejoinder.models.pretrained.hub import folder_digests, pinned
from rejoinder.models.stance import LABELS
from rejoinder.models.stance.folder import Description, open_folder
from rejoinder.models.stance.network import new_network, resumed_network, save_network
from rejoinder.sources.paths import expand
from rejoinder.store.paths import AnyPath, content_id, copy_folder
from rejoinder.store.root import Recipe, Result, Root
from rejoinder.store.tables import chunked
from rejoinder.store.tally import Tally
from rejoinder.tracking.metrics import Record
from rejoinder.train.in_memory import InMemoryTask
from rejoinder.train.parts import Tensors
from rejoinder.train.stage import train_stage
from rejoinder.train.task import Loss
from rejoinder.train.tasks.adapter_tuning import adapter_hyperparameters
from rejoinder.train.tasks.stance_examples import WRITTEN, reworded, written_examples

VERSION = 1
WARM_UP_SHARE = 0.05  # of the steps, after which the rate falls in a line to 0
LABEL_SMOOTHING = 0.03  # some labels are wrong, and a reply compares confidences

_SECTION = "stance_training"
_START = f"{_SECTION}.start"


class StanceTask(InMemoryTask):
    """Cross-entropy on the stance, plus that on the quality where a text has one."""

    model: Any
    best_by = "macro_f1"

    def __init__(
        self, files: Sequence[AnyPath], settings: Settings, world: World, tally: Tally
    ) -> None:
        own = self._own = settings.stance_training
        random = Random(own.seed)
        self._training: list[Labelled] = []
        self._validation: list[list[Labelled]] = []  # a list for each source, which count alike
        written = written_examples(random, own.written)
        for number, source in enumerate([written, *map(read_labelled, files)]):
            most = own.max_pairs if number else own.written_pairs
            training = _drawn(source, "train", most, random, tally)
            self._training += reworded(training, random) if number else training
            self._validation.append(
                _drawn(source, "validation", own.validation_pairs, random, tally)
            )
            tally.dropped["other_split"] += sum(
                example.split not in ("train", "validation") for example in source
            )
        torch.manual_seed(own.seed)
        if own.start:
            folder, description = open_folder(_START, own.start)
            network, self._tokenizer = resumed_network(_START, folder, description)
        else:
            network, self._tokenizer = new_network(
                f"{_SECTION}.base", own.base, own.rank, own.frozen_layers
            )
        self._base = description.base if own.start else pinned(own.base)
        chosen = adapter_hyperparameters(_SECTION, own, settings)
        super().__init__("stance", network, len(self._training), chosen, settings, world)
        self.lengths = self._encoded(self._training)["attention_mask"].sum(1).tolist()

    def collate(self, numbers: list[int]) -> Tensors:
        examples = [self._training[number] for number in numbers]
        qualities = [torch.nan if e.quality is None else e.quality for e in examples]
        return {
            **self._encoded(examples),
            "stance": torch.tensor([LABELS.index(example.stance) for example in examples]),
            "quality": torch.tensor(qualities),
        }

    def loss(self, batch: Tensors) -> Loss:
        logits = self._logits(batch).float()
        stance = F.cross_entropy(logits[:, :-1], batch["stance"], label_smoothing=LABEL_SMOOTHING)
        rated = ~batch["quality"].isnan()
        quality = F.binary_cross_entropy_with_logits(
            logits[:, -1], batch["quality"].nan_to_num(), weight=rated.float()
        )
        return Loss(stance + quality, len(logits))

    def optimiser(self, trained: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(trained, self._own.learning_rate)

    def learning_rate_factor(self, step: int) -> float:
        rising = (step + 1) / (WARM_UP_SHARE * self.steps)
        return min(1, rising, (1 - step / self.steps) / (1 - WARM_UP_SHARE))

    def validate(self, stop: Event) -> Record:
        """`macro_f1_0` is that of the written topics, and the files' follow in order."""
        scores = {
            f"macro_f1_{number}": self._macro_f1(examples)
            for number, examples in enumerate(self._validation)
            if examples
        }
        return {"macro_f1": fmean(scores.values())} | scores

    def export(self, folder: AnyPath) -> None:
        with TemporaryDirectory() as draft:
            description = Description(self._base, self._own.max_tokens)
            save_network(Path(draft), self.model, description)
            copy_folder(Path(draft), folder)

    def _macro_f1(self, examples: list[Labelled]) -> float:
        ours = examples[self.world.rank :: self.world.size]
        ours.sort(key=lambda example: len("".join(example.pair)))
        judged = [
            (example.stance, LABELS[place])
            for some in chunked(ours, self._own.batch_size)
            for example, place in zip(
                some, self._logits(self._encoded(some))[:, :-1].argmax(1).tolist(), strict=True
            )
        ]
        return macro_f1([pair for share in self.world.gather(judged) for pair in share])

    def _encoded(self, examples: Sequence[Labelled]) -> Tensors:
        claims, texts = map(list, zip(*(example.pair for example in examples), strict=True))
        limits = {"truncation": True, "max_length": self._own.max_tokens, "padding": True}
        return dict(self._tokenizer(texts, claims, return_tensors="pt", **limits))

    def _logits(self, batch: Tensors) -> Tensor:
        names = (name for name in self._tokenizer.model_input_names if name in batch)
        logits: Tensor = self.model(**{n: batch[n].to(self.world.device) for n in names}).logits
        return logits


def train(root: Root, settings: Settings, world: World) -> Result:
    own = settings.stance_training
    files = expand(f"{_SECTION}.pairs", own.pairs)
    digests = [
        list(map(content_id, [WRITTEN[own.written], *files])),
        folder_digests(own.start or own.base),
    ]
    chosen = flatten(settings, _SECTION) | {"train.precision": settings.train.precision}
    del chosen[f"{_SECTION}.pairs"]  # files count by their content, not by their names
    recipe = Recipe("models/stance", VERSION, chosen, files=digests)
    return train_stage(root, recipe, world, partial(StanceTask, files, settings, world))


def _drawn(
    source: Sequence[Labelled], split: str, most: int, random: Random, tally: Tally
) -> list[Labelled]:
    examples = [example for example in source if example.split == split]
    tally.dropped[f"past_most_{split}_pairs"] += max(len(examples) - most, 0)
    return random.sample(examples, min(most, len(examples)))
