"""How far a reply opposes its post's main claim, from 0 to 100. An empty reply scores 0."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean

from rejoinder.corpus.claims import claim_of
from rejoinder.evaluate.scores.groups import MODEL_JUDGED
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.scorer import Judge, JudgeScorer, Score
from rejoinder.models.stance import Pair
from rejoinder.models.stance.folder import is_stance_model
from rejoinder.text.sentences import split_sentences


def _load(model: JudgeModel) -> Judge:
    return _by_stance(model) if is_stance_model(model.name) else _by_contradiction(model)


def _by_stance(model: JudgeModel) -> Judge:
    """The mean, over a reply's sentences, of the probability that each is against the claim."""
    from rejoinder.models.stance.model import StanceModel

    # Unquantised, so that a score does not depend on the processor.
    stance = StanceModel(model.setting, model.name, str(model.device), quantised=False)

    def judge(answers: Sequence[Answer]) -> dict[str, list[float]]:
        pairs = [
            [Pair(claim, sentence) for sentence in split_sentences(answer.reply)]
            for answer, claim in ((answer, claim_of(answer.post)) for answer in answers)
        ]
        judged = iter(stance.judge([pair for own in pairs for pair in own]))
        against = ([one.opposes for one in islice(judged, len(own))] for own in pairs)
        return {"opposition": [100 * fmean(own or [0]) for own in against]}

    return judge


def _by_contradiction(model: JudgeModel) -> Judge:
    """For an entailment model, as older roots name. It takes another subject for opposition."""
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
