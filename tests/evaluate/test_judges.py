import math
from dataclasses import replace

import pytest
import torch

from rejoinder.config.load import load_settings
from rejoinder.errors import UserError
from rejoinder.evaluate.judges import Judges
from rejoinder.evaluate.scores.inputs import Answer, JudgeModel
from rejoinder.evaluate.scores.support import SCORER as SUPPORT
from rejoinder.text.sentences import split_sentences
from support.replies import SMALL_JUDGES

pytestmark = pytest.mark.hub

SETTINGS = load_settings(assignments=SMALL_JUDGES).judges
POST = "The death penalty reduces murder."
STUDY = "A long study found that executions did not reduce murder. It covered thirty states."


def answer(post, reply, cited, parts):
    return Answer(post, reply, [(sentence, cited) for sentence in split_sentences(reply)], parts)


def test_a_sentence_is_supported_only_by_its_own_sources():
    quotes = [("Bees sleep.", [STUDY]), ("It covered thirty states.", [STUDY]), ("Bees sleep.", [])]
    measure = SUPPORT.load(JudgeModel("judges.support", SETTINGS.support, torch.device("cpu")))
    (score,) = measure([Answer(POST, "", [*quotes, ("Bees sleep.", ["Bees sleep."])], [])])[
        "support"
    ]
    assert score == 50


def test_each_score_tells_its_good_reply_from_the_others():
    parts = ["Executions do not stop killers."]
    against, agreeing, elsewhere, empty = (
        dict(zip(scores, row, strict=True))
        for scores in [
            Judges(SETTINGS, torch.device("cpu")).scores(
                [
                    answer(
                        POST,
                        "Executions did not reduce murder. It covered thirty states.",
                        ["Bees sleep.", STUDY],
                        parts,
                    ),
                    answer(
                        POST,
                        "Executions did reduce murder. The study covered many states.",
                        [STUDY],
                        parts,
                    ),
                    answer(POST, "My cat likes fish.", [], parts),
                    answer(POST, "", [STUDY], []),
                ]
            )
        ]
        for row in zip(*scores.values(), strict=True)
    )
    assert against["opposition"] > 50 > agreeing["opposition"]
    assert min(against["similarity"], agreeing["similarity"]) > 40 > elsewhere["similarity"]
    assert against["coverage"] > 40 > elsewhere["coverage"]
    assert [reply["support"] for reply in (against, agreeing, elsewhere)] == [100, 50, 0]
    assert math.isnan(empty.pop("coverage"))
    assert set(empty.values()) == {0}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("cross-encoder/ms-marco-MiniLM-L6-v2", "judges.opposition.*lacks the labels"),
        (SETTINGS.similarity, "judges.opposition.*no trained weights"),
        ("/no/such/folder", "no model folder /no/such/folder"),
    ],
)
def test_a_model_for_another_job_is_refused(model, message):
    judges = Judges(replace(SETTINGS, opposition=model), torch.device("cpu"))
    with pytest.raises(UserError, match=message):
        judges.scores([Answer(POST, "No.", [], [])])
