"""Which trained model a command means, and what MLflow holds of it."""

import json
import shutil
from dataclasses import asdict

import mlflow
import pandas as pd
import pytest

from rejoinder.reply import Replier, UserError
from rejoinder.store.root import Root
from rejoinder.tracking.tracker import Tracker
from support.commands import rejoinder, show
from support.releases import OPINION, output_of
from support.trained import runs

BRIEF = "--set=train.max_steps=2"


@pytest.fixture(autouse=True)
def beside_the_root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_generate_takes_the_model_whose_settings_it_is_given(small_root):
    def used(*settings):
        output_of("generate", "multi", *settings)
        return Root(small_root).current("outputs/multi").settings["train.seed"]

    for seed in (1, 3):
        output_of("train", "multi", BRIEF, f"--set=train.seed={seed}")
    assert (used(), used("--set=train.seed=1")) == (3, 1)
    done = rejoinder("evaluate", "--set=train.seed=3")
    assert "outputs/multi has train.seed=1" in done.err
    assert "multi" in json.loads((small_root / "report.json").read_text())["systems"]
    done = rejoinder("generate", "multi", "--set=train.seed=7")
    assert (done.status, "No model of multi was trained with" in done.err) == (2, True)
    with pytest.raises(UserError, match="No model of multi"):
        Replier(small_root, overrides="train.seed=7").reply(OPINION, system="multi")


def test_compare_flags_the_scores_of_a_replaced_model(small_root):
    output_of("generate", "fixed-speaker")
    output_of("evaluate")
    for command in (["train", "multi-speaker", BRIEF], ["generate", "multi-speaker"], ["evaluate"]):
        output_of(*command)
    report = json.loads(output_of("compare", "--format=json"))
    flagged = [run for run in report["runs"].values() if "(outdated)" in run["label"]]
    assert [(run["system"], run["competes"]) for run in flagged] == [("fixed-speaker", False)]
    assert "OUTDATED: models/multi-speaker changed" in " ".join(report["warnings"])


def test_a_training_and_its_scores_are_one_run_with_readable_samples(small_root):
    earlier = {run.info.run_id for run in runs(small_root)}
    output_of("train", "multi", BRIEF)
    output_of("generate", "multi", "--set=test.debates=2", "--set=search.beam=1")
    printed = output_of("evaluate")
    (run,) = (run for run in runs(small_root) if run.info.run_id not in earlier)
    assert {"train_loss", "bleu2"} <= run.data.metrics.keys()
    assert (run.data.params["test.debates"], run.data.params["search.beam"]) == ("2", "1")
    assert f"/#/experiments/{run.info.experiment_id}/runs?workflowType=machine_learning" in printed

    file = Tracker(small_root).files(run.info.run_id).download_artifacts("sample_outputs.json")
    shown = pd.read_json(file, orient="split").iloc[0]
    (sample,) = (s for s in show("samples", small_root) if s["sample_id"] == shown["sample_id"])
    assert shown["post"] == sample["post"]
    assert shown["turn_answered"].endswith(sample["history"][-1]["text"])
    assert shown["plan"].startswith(("1. claim: ", "1. premise: ", "1. filler: "))


def test_a_logged_model_is_registered_and_replies_even_after_a_move(
    small_root, tmp_path, monkeypatch
):
    folder = output_of("train", "multi", BRIEF).strip()
    expected = asdict(Replier(small_root).reply(OPINION, ["It does not."], system="multi"))
    (uri,) = filter(None, (run.data.tags.get("model_uri") for run in runs(small_root)))

    monkeypatch.setenv("MLFLOW_TRACKING_URI", Tracker(small_root).uri)
    mlflow.register_model(uri, "planner")
    asked = [{"opinion": OPINION, "history": ["It does not."]}]
    assert mlflow.pyfunc.load_model(uri).predict(asked) == [expected]

    kept = shutil.copytree(folder, tmp_path / "kept")
    shutil.rmtree(small_root / "models")
    moved = small_root.rename(tmp_path / "moved")
    Tracker(moved).client()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Tracker(moved).uri)
    model = mlflow.pyfunc.load_model("models:/planner/1", model_config={"root": str(moved)})
    assert model.predict(pd.DataFrame(asked)) == [expected]

    reply = json.loads(output_of("reply", OPINION, "--root", moved, "--system", kept, "--json"))
    assert (reply["system"], reply["text"]) == ("multi", model.predict([OPINION])[0]["text"])
    done = rejoinder("reply", OPINION, "--root", moved, "--system", moved)
    assert (done.status, "is no model's folder" in done.err) == (2, True)
