"""A cross-encoder that scores how well a text bears on a query."""

from collections.abc import Sequence
from typing import Any

from rejoinder.errors import UserError
from rejoinder.models.pretrained.hub import folder_digests, pinned
from rejoinder.models.pretrained.pairs import PairNetwork
from rejoinder.store.ids import fingerprint

MAX_TOKENS = 160


class Reranker:
    def __init__(self, setting: str, name: str, device: str, quantised: bool) -> None:
        def opener() -> tuple[Any, Any]:
            import torch

            from rejoinder.models.pretrained.loading import load_pretrained

            opened = load_pretrained(setting, name, "ForSequenceClassification", torch.float32)
            if opened[0].config.num_labels != 1:
                raise UserError(f"{setting}: '{name}' is no reranker, which has a single score.")
            return opened

        identity = fingerprint(pinned(name), folder_digests(name))
        self._network = PairNetwork(opener, identity, MAX_TOKENS, device, quantised)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Each pair is a query and a text."""
        return self._network.logits(pairs)[:, 0].tolist() if pairs else []
