"""A score is one module and one line of the registry. These tests add such modules."""

import json
import sys
from textwrap import dedent

import pytest

from rejoinder.evaluate import scores
from rejoinder.evaluate.scores import registry
from rejoinder.evaluate.scoring import read_analysis, score_system
from rejoinder.store.root import Outcome, Recipe, Root
from rejoinder.store.tables import read_rows
from rejoinder.store.tally import Tally
from support.commands import rejoinder
from support.scored import stored_examples, stored_outputs, target
from support.trained import runs

HEADER = """
from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.scorer import JudgeScorer, ModelScorer, Score, TextScorer

SCORES = (Score("refusals", "Refusals", Group("Manners", "How often a reply says no.")),)
"""
REFUSALS = """
    def measure(samples):
        return {"refusals": [100 * ("no" in s.output.split()) for s in samples]}

    SCORER = TextScorer(scores=SCORES, measure=measure)
"""


@pytest.fixture
def root(tmp_path):
    stored_examples(root := Root(tmp_path / "root"))
    return root


@pytest.fixture
def add_score(tmp_path, monkeypatch):
    def add(source):
        (tmp_path / "refusals.py").write_text(HEADER + dedent(source))
        monkeypatch.setattr(scores, "__path__", [*scores.__path__, str(tmp_path)])
        monkeypatch.setattr(registry, "MODULES", (*registry.MODULES, "refusals"))

    yield add
    sys.modules.pop(f"{scores.__name__}.refusals", None)


def succeed(command, root, *arguments):
    done = rejoinder(command, "--root", root.path, "--set=run.shuffles=200", *arguments)
    assert (done.status, "Not logged" in done.err) == (0, False), done.err
    return done.out


def test_a_new_score_gets_its_interval_its_test_and_its_place_everywhere(root, add_score):
    stored_outputs(root, "single", target)
    outputs = stored_outputs(root, "multi", lambda row: "no" * (row["thread_id"] != "t0"))
    earlier = score_system(root, "multi", outputs)
    add_score(REFUSALS)

    assert "Refusals" in succeed("evaluate", root)
    assert root.current("scores/multi").details == earlier.details | {"refusals": 1100 / 12}
    report = json.loads((root.path / "report.json").read_text())
    assert report["systems"]["single"]["refusals"] == pytest.approx(100 / 3)
    assert report["intervals"]["multi"]["refusals"] == [75, 100]
    assert report["systems"]["multi"]["refusals_p"] < 0.02
    assert "How often a reply says no." in (root.path / "report.html").read_text()
    table = succeed("compare", root, "--format=markdown").partition("### Manners")[2]
    assert "| multi | **91.67** (75.00\N{EN DASH}100.00, p=0.0" in table
    (metrics,) = [run.data.metrics for run in runs(root.path) if run.info.run_name == "multi"]
    assert metrics["refusals"] == 1100 / 12
    assert metrics["refusals_p"] == report["systems"]["multi"]["refusals_p"]


def test_a_score_that_needs_a_model_waits_for_one_and_follows_it(root, add_score):
    add_score("""
        def measure(samples, model):
            return {"refusals": [model.settings["weight"]] * len(samples)}

        STAGES = ("manners/best", "manners/next")
        SCORER = ModelScorer(scores=SCORES, stages=STAGES, measure=measure)
    """)

    def train(folder):
        (folder / "data").mkdir()
        return Outcome(0, Tally(), {})

    stored_outputs(root, "generic", target)
    assert "Refusals" not in succeed("evaluate", root)
    for stage, weight in (("manners/next", 12), ("manners/best", 24)):
        root.build(Recipe(stage, 1, {"weight": weight}, [root.current("examples")]), train)
        succeed("evaluate", root)
        assert root.current("scores/generic").details["refusals"] == weight


def test_a_judged_score_is_given_once_for_each_debate(root, add_score, monkeypatch):
    # The shipped judges are left out, because they would download their models.
    monkeypatch.setattr(registry, "MODULES", ("bleu", "rouge", "meteor"))
    add_score("""
        def load(model):
            return lambda answers: {"refusals": [len(model.name) for _ in answers]}

        SCORER = JudgeScorer(scores=SCORES, setting="judges.support", load=load)
    """)
    stored_outputs(root, "generic", target)
    succeed("evaluate", root, "--set=judges.enabled=true", "--set=judges.support=seven-b")
    result = root.current("scores/generic")
    assert [row["refusals"] for row in read_rows(result.data)][:3] == [7, None, 7]
    assert read_analysis(result)["intervals"]["refusals"] == [7, 7]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('{"refusals"', '{"refusal"', "no SCORER declares it"),
        ("in samples]", "in samples[1:]]", "35 values for 36 samples"),
        ("=SCORES", "=SCORES * 2", "Two scores are named refusals"),
        ("=SCORES", '=(Score("top_p", "", None),)', "read as a p-value"),
    ],
)
def test_a_mistake_in_a_new_score_is_named(root, add_score, right, wrong, message):
    add_score(REFUSALS.replace(right, wrong))
    with pytest.raises(ValueError, match=message):
        score_system(root, "generic", stored_outputs(root, "generic", target))


def test_the_first_releases_scores_keep_their_fingerprint(root, monkeypatch):
    monkeypatch.setattr(registry, "MODULES", ("bleu", "rouge", "meteor", "diversity", "style"))
    outputs = stored_outputs(root, "generic", target)
    released = Recipe("scores/generic", 2, {}, [outputs])
    assert score_system(root, "generic", outputs).fingerprint == released.fingerprint
