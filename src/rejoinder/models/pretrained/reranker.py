"""A cross-encoder that scores how well a text bears on a query."""

from collections.abc import Sequence

from rejoinder.errors import UserError
from rejoinder.models.pretrained.pairs import labels_of, pretrained_network

MAX_TOKENS = 160


class Reranker:
    def __init__(self, setting: str, name: str, device: str, quantised: bool) -> None:
        self._network = pretrained_network(setting, name, MAX_TOKENS, device, quantised)
        if len(labels_of(setting, name)) != 1:
            raise UserError(f"{setting}: '{name}' is no reranker, which has a single score.")

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Each pair is a query and a text."""
        return self._network.logits(pairs)[:, 0].tolist() if pairs else []
