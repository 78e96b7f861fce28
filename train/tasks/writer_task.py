"""Stage `models/writer`: a chat model, tuned with LoRA on the replies in a root's debates."""

import heapq
import math
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, cast

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.corpus.examples import debate_of
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.models.language import Message, as_plain_text
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.models.pretrained.loading import load_pretrained
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, content_id, copy_folder
from rejoinder.store.root import Recipe, Result, Root
from rejoinder.store.rows import SampleRow
from rejoinder.store.tables import chunked, read_rows
from rejoinder.store.tally import Tally
from rejoinder.systems.writing.chat import PROMPTS, as_chat
from rejoinder.tracking.metrics import Record
from rejoinder.train.in_memory import InMemoryTask
from rejoinder.train.parts import Tensors
from rejoinder.train.stage import train_stage
from rejoinder.train.task import Loss
from rejoinder.train.tasks.adapter_tuning import adapter_hyperparameters

VERSION = 1
UNSCORED = -100  # the label of a token that the model is given, and does not write

_SECTION = "writer_training"

Example = tuple[list[int], list[int]]  # a chat's tokens, and their labels


class WriterTask(InMemoryTask):
    """An example's loss is the mean cross-entropy of its reply's tokens."""

    model: Any
    best_by = "log_likelihood"

    def __init__(self, samples: Result, settings: Settings, world: World, tally: Tally) -> None:
        own = self._own = settings.writer_training
        base, self._tokenizer = load_pretrained(
            f"{_SECTION}.base", own.base, "ForCausalLM", torch.float32
        )
        if not self._tokenizer.chat_template:
            raise UserError(f"{_SECTION}.base: '{own.base}' has no chat template.")
        self._training = self._examples(samples, "train", own.max_examples, tally)
        self._validation = self._examples(samples, "validation", own.validation_examples, tally)
        if not self._validation:
            raise UserError(f"No validation sample fits {_SECTION}.max_tokens.")
        torch.manual_seed(own.seed)
        lora = LoraConfig(r=own.rank, lora_alpha=2 * own.rank, target_modules="all-linear")
        chosen = adapter_hyperparameters(_SECTION, own, settings)
        network = get_peft_model(base, lora)
        super().__init__("writer", network, len(self._training), chosen, settings, world)
        self.lengths = [len(tokens) for tokens, _ in self._training]

    def collate(self, numbers: list[int]) -> Tensors:
        return _padded([self._training[number] for number in numbers])

    def loss(self, batch: Tensors) -> Loss:
        # Padding comes last, where no token of a causal model attends to it.
        logits = self.model(batch["tokens"][:, :-1], use_cache=False).logits
        labels = batch["labels"][:, 1:]
        scored = labels != UNSCORED
        losses = F.cross_entropy(logits[scored].float(), labels[scored], reduction="none")
        lengths = scored.sum(1, keepdim=True).expand_as(scored)[scored]
        return Loss((losses / lengths).sum() / len(labels), len(labels))

    def optimiser(self, trained: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(trained, self._own.learning_rate)

    def validate(self, stop: Event) -> Record:
        total = 0.0
        for some in chunked(self._validation[self.world.rank :: self.world.size], 4):
            batch = {name: rows.to(self.world.device) for name, rows in _padded(some).items()}
            total += self.loss(batch).mean.item() * len(some)
        mean = sum(self.world.gather(total)) / len(self._validation)
        return {"log_likelihood": -mean, "perplexity": math.exp(mean)}

    def export(self, folder: AnyPath) -> None:
        """With the adapter merged in, so that `writer.model` or a server can take the folder."""
        with TemporaryDirectory() as draft:
            self.model.merge_and_unload().save_pretrained(draft)
            self._tokenizer.save_pretrained(draft)
            copy_folder(Path(draft), folder)

    def _examples(self, samples: Result, split: str, most: int, tally: Tally) -> list[Example]:
        """A seeded sample of the split."""
        rows = (cast(SampleRow, row) for row in read_rows(samples.data) if row["split"] == split)
        total = sum(row["split"] == split for row in read_rows(samples.data, ["split"]))
        drawn = heapq.nsmallest(most, rows, lambda r: text_id(f"{self._own.seed}{r['sample_id']}"))
        examples = [self._encoded(as_chat(debate_of(row), row["target"])) for row in drawn]
        fitting = [example for example in examples if len(example[0]) <= self._own.max_tokens]
        tally.dropped[f"past_most_{split}_examples"] += total - len(drawn)
        tally.dropped["too_long"] += len(examples) - len(fitting)
        return fitting

    def _encoded(self, chat: Sequence[Message]) -> Example:
        plain = as_plain_text(chat, self._tokenizer.get_added_vocab())
        encode = partial(self._tokenizer.apply_chat_template, return_dict=False)
        tokens: list[int] = encode(plain)
        labels = [UNSCORED] * len(tokens)
        for place, message in enumerate(plain):
            if message["role"] == "assistant":
                start = len(encode(plain[:place], add_generation_prompt=True))
                end = len(encode(plain[: place + 1]))
                labels[start:end] = tokens[start:end]
        return tokens, labels


def train(root: Root, settings: Settings, world: World) -> Result:
    samples = root.require("samples", "prepare samples")
    chosen = flatten(settings, _SECTION) | {"train.precision": settings.train.precision}
    files = [[content_id(PROMPTS)], folder_digests(settings.writer_training.base)]
    recipe = Recipe("models/writer", VERSION, chosen, [samples], files=files)
    return train_stage(root, recipe, world, partial(WriterTask, samples, settings, world))


def _padded(examples: Sequence[Example]) -> Tensors:
    tokens, labels = ([*map(torch.tensor, rows)] for rows in zip(*examples, strict=True))
    return {
        "tokens": pad_sequence(tokens, batch_first=True),
        "labels": pad_sequence(labels, batch_first=True, padding_value=UNSCORED),
    }
