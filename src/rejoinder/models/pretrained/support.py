"""An entailment model that tells whether a source says what a sentence does."""

from functools import cache, partial

import numpy as np

from rejoinder.errors import UserError
from rejoinder.models.pretrained.pairs import labels_of, pretrained_network

MAX_TOKENS = 320


class SupportModel:
    """Few replies need it, so it takes no memory until one does."""

    def __init__(self, setting: str, name: str, device: str, quantised: bool) -> None:
        if "entailment" not in (labels := labels_of(setting, name)):
            raise UserError(f"{setting}: '{name}' lacks the label entailment.")
        self._place = labels.index("entailment")
        opening = partial(pretrained_network, setting, name, MAX_TOKENS, device, quantised)
        opening()  # and let go, so that no reply stops halfway for a download
        self._open = cache(opening)

    def chance(self, source: str, sentence: str) -> float:
        odds = np.exp(self._open().logits([(source, sentence)])[0])
        return float(odds[self._place] / odds.sum())
