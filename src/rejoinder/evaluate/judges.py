"""The pretrained models behind the model-judged scores, opened once for all the systems."""

from collections.abc import Sequence
from dataclasses import asdict

import torch

from rejoinder.config.settings import JudgeSettings
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.registry import scorers
from rejoinder.evaluate.scores.scorer import Judge, JudgeScorer


def judge_models(settings: JudgeSettings) -> dict[str, str]:
    """The models' names by their settings. A fingerprint depends on this order."""
    needed = {scorer.setting for scorer in scorers(JudgeScorer)}
    named = {f"judges.{key}": value for key, value in asdict(settings).items()}
    return {setting: name for setting, name in named.items() if setting in needed}


class Judges:
    """No model is opened until there is something to score."""

    def __init__(self, settings: JudgeSettings, device: torch.device) -> None:
        self.settings, self._device = settings, device
        self._loaded: dict[str, Judge] = {}

    def scores(self, answers: Sequence[Answer]) -> dict[str, Sequence[float]]:
        names, found = judge_models(self.settings), dict[str, Sequence[float]]()
        for scorer in scorers(JudgeScorer):
            if scorer.name not in self._loaded:
                model = JudgeModel(scorer.setting, names[scorer.setting], self._device)
                self._loaded[scorer.name] = scorer.load(model)
            found |= self._loaded[scorer.name](answers)
        return found
