"""Whether a reply opposes its post's main claim, from 0 to 100. An empty reply scores 0."""

from collections.abc import Sequence

from rejoinder.corpus.claims import claim_of
from rejoinder.evaluate.scores.groups import MODEL_JUDGED
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.scorer import Judge, JudgeScorer, Score


def _load(model: JudgeModel) -> Judge:
    from rejoinder.models.pretrained.scorers import Entailment

    entailment = Entailment(*model)

    def judge(answers: Sequence[Answer]) -> dict[str, list[float]]:
        pairs = [(answer.reply, claim_of(answer.post)) for answer in answers]
        against = entailment.probabilities("contradiction", pairs)
        return {
            "opposition": [100 * p * bool(a.reply) for p, a in zip(against, answers, strict=True)]
        }

    return judge


SCORER = JudgeScorer(
    scores=(
        Score("opposition", "Opposition", MODEL_JUDGED, headline_label="Model-judged opposition"),
    ),
    setting="judges.opposition",
    load=_load,
    version=0,
)
