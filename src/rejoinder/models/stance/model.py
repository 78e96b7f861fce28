"""A trained stance model, ready to judge pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rejoinder.config.settings import StanceSettings
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.models.pretrained.pairs import PairNetwork
from rejoinder.models.stance import Pair, Stance
from rejoinder.models.stance.folder import open_folder
from rejoinder.store.ids import fingerprint


class StanceModel:
    def __init__(self, setting: str, name: str, device: str, quantised: bool) -> None:
        folder, description = open_folder(setting, name)

        def opener() -> tuple[Any, Any]:
            from rejoinder.models.stance.network import load_network

            return load_network(setting, folder, description)

        identity = fingerprint(folder_digests(str(folder), description.base))
        self._network = PairNetwork(opener, identity, description.max_tokens, device, quantised)

    def judge(self, pairs: Sequence[Pair]) -> list[Stance]:
        if not pairs:
            return []
        odds = np.exp(self._network.logits([(text, claim) for claim, text in pairs]))
        labels = odds[:, :-1] / odds[:, :-1].sum(1, keepdims=True)
        qualities = odds[:, -1:] / (1 + odds[:, -1:])
        return [Stance(*row) for row in np.hstack([labels, qualities]).tolist()]


def stance_model(settings: StanceSettings, device: str) -> StanceModel:
    """The one that systems use."""
    return StanceModel("stance.model", settings.model, device, settings.quantised)
