"""Cosines of sentence embeddings, from 0 to 100: to the post, and to people's own arguments."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from rejoinder.evaluate.scores.groups import MODEL_JUDGED
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.scorer import JudgeScorer, Score
from rejoinder.text.sentences import split_sentences

if TYPE_CHECKING:
    from torch import Tensor


class _Similarity:
    def __init__(self, model: JudgeModel) -> None:
        from rejoinder.models.pretrained.scorers import Embedder

        self._embedder = Embedder(*model)
        self._shared: dict[str, Tensor] = {}  # Posts and components are the same for each system.

    def __call__(self, answers: Sequence[Answer]) -> dict[str, list[float]]:
        shared = {text for answer in answers for text in (answer.post, *answer.components)}
        self._shared |= self._embedded(sorted(shared - self._shared.keys()))
        texts = [text for a in answers for text in (a.reply, *split_sentences(a.reply))]
        vectors = self._shared | self._embedded(texts)

        def closest(text: str, others: Sequence[str]) -> float:
            return max([0, *(100 * float(vectors[text] @ vectors[other]) for other in others)])

        def coverage(answer: Answer) -> float:
            best = [closest(part, split_sentences(answer.reply)) for part in answer.components]
            return fmean(best) if best else math.nan

        return {
            "similarity": [closest(a.post, [a.reply] if a.reply else []) for a in answers],
            "coverage": [coverage(answer) for answer in answers],
        }

    def _embedded(self, texts: Sequence[str]) -> dict[str, "Tensor"]:
        return self._embedder.vectors(texts) if texts else {}


SCORER = JudgeScorer(
    scores=(
        Score("similarity", "Similarity", MODEL_JUDGED, headline_label="Model-judged similarity"),
        Score("coverage", "Coverage", MODEL_JUDGED, headline_label="Model-judged coverage"),
    ),
    setting="judges.similarity",
    load=_Similarity,
    version=0,
)
