"""The systems and scores that go past both papers, through the commands."""

import json
import shutil

import pytest

from rejoinder.models.encoding import Encoding
from rejoinder.reply import Replier
from rejoinder.store.root import Root
from rejoinder.text.tokens import holds, tokenized
from support.commands import rejoinder, show, stages
from support.realisers import EXTENDED_PLANNERS
from support.replies import OPINION, SMALL_JUDGES, assert_served_as_scored, typed_debates

SHORT = ["--set=train.max_steps=3", "--set=train.validation_examples=2"]
REALISER = "pretrained-realiser"


def succeed(*arguments):
    done = rejoinder(*arguments)
    assert done.status == 0, done.err
    return done


def by_id(table, root):
    return {row["sample_id"]: row for row in show(table, root)}


@pytest.fixture(scope="module")
def root(demo_root, tmp_path_factory, tiny_t5):
    folder = tmp_path_factory.mktemp("extensions")
    root = shutil.copytree(demo_root, folder / "root")
    source = shutil.copytree(tiny_t5, folder / "t5")
    for system in EXTENDED_PLANNERS:
        succeed("train", system, "--root", root, *SHORT, f"--set=realiser.model={source}")
    shutil.rmtree(source)  # a model's folder needs nothing else
    succeed("generate", *EXTENDED_PLANNERS, "--root", root)
    return root


@pytest.mark.parametrize(
    "system", [*EXTENDED_PLANNERS, pytest.param("rebuttal", marks=pytest.mark.hub)]
)
def test_reply_says_what_is_scored(root, system):
    succeed("generate", system, "--root", root)
    assert_served_as_scored(root, system)


def test_both_realisers_follow_the_same_plan(root):
    ours, theirs = (
        {key: [(s["style"], s["phrases"]) for s in row["sentences"]] for key, row in rows.items()}
        for rows in (by_id(f"outputs/{name}", root) for name in (REALISER, "multi-speaker"))
    )
    assert ours == theirs


def test_the_realiser_is_outdated_by_a_new_planner(root, tmp_path):
    copy = shutil.copytree(root, tmp_path / "root")
    succeed("train", "multi-speaker", "--root", copy, *SHORT)
    done = rejoinder("generate", REALISER, "--root", copy)
    assert (done.status, "models/multi-speaker changed" in done.err) == (2, True)


def test_the_pretrained_realiser_keeps_to_pins_and_bans(root):
    replier, banned = Replier(root), []
    for _ in range(3):
        reply = replier.reply(OPINION, system=REALISER, pin=["carbon tax"], ban=banned)
        assert any("carbon tax" in sentence.phrases for sentence in reply.sentences)
        assert not any(holds(tokenized(reply.text), phrase) for phrase in banned)
        banned.append(tokenized(reply.text).split()[0])


def test_the_last_turns_give_queries_and_phrases_in_spark_as_in_a_reply(
    demo_root, root_copy, monkeypatch
):
    late = succeed("generate", "retrieval", "--root", root_copy, "--set=turns.last=2")
    assert "turns.last changed after" in late.err
    succeed("prepare", "--root", root_copy, "--set=turns.last=2", "--set=turns.phrases=4")
    assert stages(root_copy)["index"]["fingerprint"] == stages(demo_root)["index"]["fingerprint"]
    plain, turned = by_id("examples", demo_root), by_id("examples", root_copy)
    for name, row in turned.items():
        spoken = [phrase["tokens"] for phrase in row["bank"] if not phrase["passage_id"]]
        assert len(spoken) <= 4
        assert all(any(holds(t["tokens"], p) for t in row["history"][-2:]) for p in spoken)
        assert (row == plain[name]) == (not row["history"])
    assert any(row["passages"] != plain[name]["passages"] for name, row in turned.items())

    read, encode = [], Encoding.__call__
    monkeypatch.setattr(Encoding, "__call__", lambda e, rows: read.extend(rows) or encode(e, rows))
    replier = Replier(root_copy)
    for name, debate in typed_debates(root_copy).items():
        assert all(passage.url for passage in replier.reply(*debate, system="multi").evidence)
        assert all(read[-1][column] == turned[name][column] for column in ("passages", "bank"))


@pytest.mark.hub
def test_systems_are_judged_on_the_same_few_debates(root_copy):
    systems = ["retrieval", "generic", "multi"]
    chosen = [
        *SMALL_JUDGES,
        "test.debates=2",
        f"run.systems={','.join(systems)}",
        "run.baseline=generic",
    ]
    done = succeed("run", "--root", root_copy, *(f"--set={setting}" for setting in chosen))
    assert "Model-judged" in done.out
    assert "Only some test debates" in (root_copy / "report.html").read_text()
    samples = by_id("samples", root_copy)
    (answered,) = {frozenset(by_id(f"outputs/{name}", root_copy)) for name in systems}
    contexts = {samples[name]["context_id"] for name in answered}
    assert len(contexts) == len({samples[name]["thread_id"] for name in answered}) == 2
    assert answered == {name for name, row in samples.items() if row["context_id"] in contexts}
    assert Root(root_copy).current("judgements/multi").rows == 2
    scores = json.loads((root_copy / "report.json").read_text())["systems"]
    assert (scores["retrieval"]["support"], scores["generic"]["support"]) == (100, 0)
    assert scores["retrieval"]["similarity"] > scores["generic"]["similarity"]
    assert 0 < scores["multi"]["opposition_p"] <= 1

    succeed("rate", "export", root_copy / "tasks.csv", "--root", root_copy)
    succeed("generate", "rebuttal", "--root", root_copy)
    own = "--set=judges.opposition=rejoinder-screener"
    refused = rejoinder(
        "run", "--root", root_copy, own, "--set=run.systems=rebuttal", "--set=judges.enabled=true"
    )
    assert (refused.status, "Judge it with another model" in refused.err) == (2, True)
