"""The 2018 systems and the checks of history, through the commands."""

import json
import shutil

import pytest
from torch.testing import assert_close

from rejoinder.config.files import shipped
from rejoinder.config.systems import load_system
from rejoinder.evaluate.study.design import load_study
from rejoinder.models.weights import load_weights
from rejoinder.store.root import Root
from rejoinder.tracking.metrics import read_metrics
from support.commands import rejoinder, show
from support.replies import assert_served_as_scored

SHORT = ["--set=train.max_steps=2", "--set=train.validation_examples=2"]
SHORT += ["--set=seq2seq.max_sentences=2", "--set=seq2seq.max_keyphrases=2"]


def succeed(*arguments):
    done = rejoinder(*arguments)
    assert done.status == 0, done.err
    return done


def texts(system, root):
    return {row["sample_id"]: row["text"] for row in show(f"outputs/{system}", root)}


@pytest.fixture(scope="module")
def root(demo_root, tmp_path_factory):
    root = shutil.copytree(demo_root, tmp_path_factory.mktemp("systems") / "root")
    for system in ("seq2seq", "dec-shared-kp"):
        succeed("train", system, "--root", root, *SHORT)
    systems = ["seq2seq", "dec-shared-kp", "no-history", "swapped-history", "oracle-plan"]
    succeed("generate", *systems, "--root", root)
    return root


@pytest.fixture(scope="module")
def tests(root):
    return {row["sample_id"]: row for row in show("examples", root) if row["split"] == "test"}


def test_outputs_hold_the_keyphrases_and_cite_what_was_read(root, tests):
    plain, phrased = (show(f"outputs/{name}", root) for name in ("seq2seq", "dec-shared-kp"))
    assert all(row["text"] and not row["keyphrases"] + row["passage_ids"] for row in plain)
    assert sorted(row["sample_id"] for row in phrased) == sorted(tests)
    for row in phrased:
        offered = {passage["passage_id"] for passage in tests[row["sample_id"]]["passages"]}
        assert 1 <= len(row["keyphrases"]) <= 2
        assert set() < set(row["passage_ids"]) <= offered


def test_metrics_have_the_planners_names(root):
    planner, plain, phrased = (
        read_metrics(Root(root).current(f"models/{name}").path)[-1]
        for name in ("multi", "seq2seq", "dec-shared-kp")
    )
    assert {"train_loss", "train_perplexity", "validation_bleu2"} < set(plain) < set(planner)
    assert set(phrased) - set(plain) == {"train_keyphrase_loss"}
    halves = (phrased["train_word_loss"] + phrased["train_keyphrase_loss"]) / 2
    assert phrased["train_loss"] == pytest.approx(halves)


def test_pretraining_starts_from_the_seq2seq_of_another_root(root, root_copy):
    command = ["train", "dec-separate-kp-pretrained", "--root", root_copy, *SHORT]
    refused = rejoinder(*command)
    assert (refused.status, "`rejoinder train seq2seq`" in refused.err) == (2, True)

    succeed(*command, f"--set=pretraining.root={root}", "--set=seq2seq.learning_rate=0")
    source = Root(root).current("models/seq2seq")
    started = Root(root_copy).current("models/dec-separate-kp-pretrained")
    theirs, ours = (load_weights(r.data / "weights.safetensors") for r in (source, started))
    assert_close({name: ours[name] for name in theirs}, theirs)
    assert started.settings["pretraining.model"] == source.fingerprint


@pytest.mark.parametrize("system", ["no-history", "swapped-history"])
def test_a_changed_history_changes_only_the_samples_that_had_one(root, tests, system):
    own, changed = texts("multi", root), texts(system, root)
    assert all(changed[key] == own[key] for key, row in tests.items() if not row["history"])
    names = ("multi", "no-history", "swapped-history")
    assert len({Root(root).current(f"outputs/{n}").details["perplexity"] for n in names}) == 3


def test_without_history_a_thread_has_one_reply(root, tests):
    replies = {(tests[key]["thread_id"], text) for key, text in texts("no-history", root).items()}
    assert len(replies) == len({row["thread_id"] for row in tests.values()})


def test_the_oracle_follows_each_targets_plan(root, tests):
    for row in show("outputs/oracle-plan", root):
        example = tests[row["sample_id"]]
        assert [(sentence["style"], sentence["phrases"]) for sentence in row["sentences"]] == [
            (sentence["style"], [example["bank"][at]["tokens"] for at in sentence["selected"]])
            for sentence in example["sentences"]
        ]


def test_the_hybrid_beam_makes_other_replies_and_only_when_asked(root_copy):
    plain = texts("multi", root_copy)
    assert (
        "up to date" in succeed("generate", "multi", "--root", root_copy, "--set=hybrid.seed=5").err
    )
    succeed("generate", "multi", "--root", root_copy, "--set=hybrid.enabled=true")
    assert texts("multi", root_copy) != plain


def test_a_run_first_trains_the_system_that_another_starts_from(root_copy):
    systems = "--set=run.systems=seq2seq-evidence-pretrained"
    done = succeed("run", "--root", root_copy, systems, *SHORT)
    assert "seq2seq-evidence-pretrained" in done.out
    assert Root(root_copy).current("models/seq2seq")


def test_all_compares_the_systems_of_both_papers_and_scores_relevance(root_copy):
    done = succeed("run", "--all", "--root", root_copy, *SHORT, "--set=search.beam=1")
    report = json.loads((root_copy / "report.json").read_text())
    scores = {run["system"]: report["systems"][name] for name, run in report["runs"].items()}
    del scores["people"]
    assert sorted(scores) == [
        name for name in shipped("systems") if not load_system(name).extension
    ]
    assert all(0 < own["relevance"] < 1 for own in scores.values())
    assert "relevance/hard" in Root(root_copy).current("scores/seq2seq").upstream
    assert "oracle-plan (oracle)" in done.out
    assert "<h3>Pre-training</h3>" in (root_copy / "report.html").read_text()

    # These two read what no user could type: the target's plan, and another thread's history.
    for system in sorted(scores.keys() - {"oracle-plan", "swapped-history"}):
        assert_served_as_scored(root_copy, system)

    succeed("rate", "export", root_copy / "tasks.csv", "--root", root_copy)
    rated = load_study(root_copy / "studies/default").outputs
    assert scores.keys() - rated.keys() == {"generic", "oracle-plan"}
