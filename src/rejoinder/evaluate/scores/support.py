"""The percentage of a reply's sentences that one of their own sources holds or entails."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

from rejoinder.evaluate.scores.groups import MODEL_JUDGED
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.scorer import JudgeScorer, Score
from rejoinder.text.tokens import holds, tokenized

if TYPE_CHECKING:
    from rejoinder.models.pretrained.scorers import Entailment


class _Support:
    def __init__(self, model: JudgeModel) -> None:
        self._model = model

    def __call__(self, answers: Sequence[Answer]) -> dict[str, list[float]]:
        own_words = [
            (source, sentence)
            for answer in answers
            for sentence, sources in answer.sentences
            if not _is_quoted(sentence, sources)
            for source in sources
        ]
        found = self._entailment.probabilities("entailment", own_words) if own_words else []
        entailed = dict(zip(own_words, found, strict=True))

        def is_backed(sentence: str, sources: Sequence[str]) -> bool:
            return _is_quoted(sentence, sources) or any(
                entailed[s, sentence] > 0.5 for s in sources
            )

        backed = [[is_backed(*cited) for cited in answer.sentences] for answer in answers]
        return {"support": [100 * fmean(own or [0]) for own in backed]}

    @cached_property
    def _entailment(self) -> "Entailment":
        """A quotation needs no judge, so the model stays closed for systems that only quote."""
        from rejoinder.models.pretrained.scorers import Entailment

        return Entailment(*self._model)


def _is_quoted(sentence: str, sources: Sequence[str]) -> bool:
    return any(holds(tokenized(source), tokenized(sentence)) for source in sources)


SCORER = JudgeScorer(
    scores=(Score("support", "Support", MODEL_JUDGED, headline_label="Model-judged support"),),
    setting="judges.support",
    load=_Support,
    version=1,
)
