"""The percentage of a reply's sentences that a cited passage holds or entails."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

from rejoinder.evaluate.scores.groups import MODEL_JUDGED
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.scorer import JudgeScorer, Score
from rejoinder.text.content import stem_set
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import holds, tokenized

if TYPE_CHECKING:
    from rejoinder.models.pretrained.scorers import Entailment


class _Support:
    def __init__(self, model: JudgeModel) -> None:
        self._model = model

    def __call__(self, answers: Sequence[Answer]) -> dict[str, list[float]]:
        pairs = [[(_source(s, a.cited), s) for s in split_sentences(a.reply)] for a in answers]
        own_words = [p for own in pairs for p in own if p[0] and not _is_quoted(*p)]
        found = self._entailment.probabilities("entailment", own_words) if own_words else []
        entailed = dict(zip(own_words, found, strict=True))
        backed = [[_is_quoted(*p) or entailed.get(p, 0) > 0.5 for p in own] for own in pairs]
        return {"support": [100 * fmean(own or [0]) for own in backed]}

    @cached_property
    def _entailment(self) -> "Entailment":
        """A quotation needs no judge, so the model stays closed for systems that only quote."""
        from rejoinder.models.pretrained.scorers import Entailment

        return Entailment(*self._model)


def _source(sentence: str, passages: Sequence[str]) -> str:
    """The passage that holds it, or else that shares most content words with it."""
    stems = stem_set(tokenized(sentence))

    def closeness(passage: str) -> tuple[bool, int]:
        return _is_quoted(passage, sentence), len(stems & stem_set(tokenized(passage)))

    return max(passages, key=closeness, default="")


def _is_quoted(passage: str, sentence: str) -> bool:
    return holds(tokenized(passage), tokenized(sentence))


SCORER = JudgeScorer(
    scores=(Score("support", "Support", MODEL_JUDGED, headline_label="Model-judged support"),),
    setting="judges.support",
    load=_Support,
    version=0,
)
