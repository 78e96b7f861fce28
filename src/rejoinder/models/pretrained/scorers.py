"""Pretrained encoders that score texts: entailment models and embeddings."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rejoinder.devices.precision import DTYPES, pick_precision
from rejoinder.errors import UserError
from rejoinder.models.pretrained.loading import load_pretrained
from rejoinder.models.pretrained.pairs import CPU_BATCH_TOKENS, GPU_BATCH_TOKENS, batches_by_length

Texts = tuple[str, ...]  # one text, or a pair

MAX_TOKENS = 256


class _Encoder:
    head = "ForSequenceClassification"

    def __init__(self, setting: str, name: str, device: torch.device) -> None:
        dtype = DTYPES[pick_precision("auto", device)]
        model, self._tokenizer = load_pretrained(setting, name, self.head, dtype)
        self._model, self._device = model.to(device).eval(), device
        self._described = f"{setting}: '{name}'"

    @torch.inference_mode()
    def _encode(self, inputs: Sequence[Texts]) -> Tensor:
        """A row for each input, of which there is one at least. Equal ones are run once."""
        distinct = list(dict.fromkeys(inputs))
        columns = map(list, zip(*distinct, strict=True))
        tokens = self._tokenizer(*columns, truncation=True, max_length=MAX_TOKENS)
        rows: dict[Texts, Tensor] = {}
        room = CPU_BATCH_TOKENS if self._device.type == "cpu" else GPU_BATCH_TOKENS
        for places in batches_by_length([len(ids) for ids in tokens["input_ids"]], room):
            chosen = {name: [values[at] for at in places] for name, values in tokens.items()}
            batch = self._tokenizer.pad(chosen, return_tensors="pt").to(self._device)
            read = self._read(self._model(**batch), batch["attention_mask"]).float().cpu()
            rows.update(zip((distinct[at] for at in places), read, strict=True))
        return torch.stack([rows[texts] for texts in inputs])

    def _read(self, output: Any, mask: Tensor) -> Tensor:
        logits: Tensor = output.logits
        return logits


class Entailment(_Encoder):
    LABELS = ("entailment", "contradiction")

    def __init__(self, setting: str, name: str, device: torch.device) -> None:
        super().__init__(setting, name, device)
        self._places = {label.lower(): at for at, label in self._model.config.id2label.items()}
        if not self._places.keys() >= set(self.LABELS):
            raise UserError(f"{self._described} lacks the labels {' and '.join(self.LABELS)}.")

    def probabilities(self, label: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Each pair is a premise and a hypothesis."""
        return self._encode(pairs).softmax(1)[:, self._places[label]].tolist() if pairs else []


class Embedder(_Encoder):
    head = ""

    def vectors(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Of unit length."""
        found = F.normalize(self._encode([(text,) for text in texts]))
        return dict(zip(texts, found, strict=True))

    def _read(self, output: Any, mask: Tensor) -> Tensor:
        states: Tensor = output.last_hidden_state.float()
        return (states * mask.unsqueeze(2)).sum(1)
