"""What a whole run leaves, and what it prints."""

import json
import subprocess
import sys

import pytest
from mlflow import MlflowClient

from rejoinder.evaluate.compare.report import write_report
from rejoinder.tracking.tracker import Tracker
from support.commands import rejoinder, show, stages
from support.debates import write_lines

PLANNERS = ["single", "multi", "multi-speaker", "fixed-speaker"]
SYSTEMS = ["retrieval", "generic", *PLANNERS, "people"]


@pytest.fixture
def report(demo_root):
    return json.loads((demo_root / "report.json").read_text())


def mlflow_runs(root):
    client = MlflowClient(Tracker(root).uri)
    return client, client.search_runs([client.get_experiment_by_name("rejoinder").experiment_id])


def test_it_prints_the_comparison_an_example_and_the_way_to_mlflow(demo_root, report):
    printed = (demo_root.parent / "stdout.txt").read_text()
    assert list(report["systems"]) == SYSTEMS
    for name, scores in report["systems"].items():
        assert [name, f"{scores['bleu2']:.2f}"] in [row.split()[:2] for row in printed.splitlines()]
    for expected in ("Plan: ", "mechanics only", "mlflow ui --backend-store-uri"):
        assert expected in printed
    assert "\N{HORIZONTAL ELLIPSIS}" not in printed


def test_the_planners_learn(report):
    for name in PLANNERS:
        assert report["systems"][name]["perplexity"] < report["systems"][name]["unigram_perplexity"]


def test_fixed_speaker_runs_multi_speakers_model_on_other_ids(demo_root, report):
    assert "models/fixed-speaker" not in stages(demo_root)
    fixed, learned = (report["systems"][name] for name in ("fixed-speaker", "multi-speaker"))
    assert fixed["perplexity"] != learned["perplexity"]


def test_retrieval_opens_a_debate_with_the_top_passage(demo_root):
    hits = {row["sample_id"]: row["hits"] for row in show("retrieve", demo_root)}
    passages = {row["passage_id"]: row["text"] for row in show("passages", demo_root)}
    openings = {row["sample_id"] for row in show("samples", demo_root) if not row["history"]}
    rows = [row for row in show("outputs/retrieval", demo_root) if row["sample_id"] in openings]
    assert rows
    for row in rows:
        assert row["text"].split() == passages[hits[row["sample_id"]][0]["passage_id"]].split()


def test_score_gives_the_reports_figures(demo_root, report, tmp_path):
    tested = [row for row in show("samples", demo_root) if row["split"] == "test"]
    outputs = [row | {"id": row["sample_id"]} for row in show("outputs/multi", demo_root)]
    references = [
        {"id": sample["sample_id"], "text": other["target"]}
        for sample in tested
        for other in tested
        if (other["post"], other["history"]) == (sample["post"], sample["history"])
    ]
    files = write_lines(tmp_path / "o", outputs), write_lines(tmp_path / "r", references)
    scores = json.loads(rejoinder("score", *files, "--json").out)
    for name in ("bleu2", "rouge_l", "length"):
        assert scores[name] == pytest.approx(report["systems"]["multi"][name])


def test_mlflow_holds_each_system_once_however_often_it_runs(demo_root, report):
    again = rejoinder("run", "--root", demo_root)
    assert (again.status, " rows in " in again.err) == (0, False)
    client, runs = mlflow_runs(demo_root)
    assert sorted(run.info.run_name for run in runs) == sorted(SYSTEMS)
    for run in runs:
        name, run_id = run.info.run_name, run.info.run_id
        assert run.info.status == "FINISHED"
        assert run.data.metrics["bleu2"] == report["systems"][name]["bleu2"]
        assert run.data.params["data_fingerprint"] == report["data_fingerprint"]
        assert run.data.params["examples.bank_size"] == "30"
        assert "sample_outputs.json" in [file.path for file in client.list_artifacts(run_id)]
        steps = [point.step for point in client.get_metric_history(run_id, "train_loss")]
        assert len(steps) == len(set(steps))
        assert bool(steps) == (name in PLANNERS)


def test_a_search_setting_retrains_nothing(root_copy):
    before = stages(root_copy)
    assert rejoinder("generate", "multi", "--root", root_copy, "--set", "search.beam=1").status == 0
    after = stages(root_copy)
    assert [name for name in after if after[name] != before[name]] == [
        "outputs/multi",
        "scores/multi",
    ]
    assert after["scores/multi"]["state"] == "outdated"
    assert rejoinder("evaluate", "--root", root_copy).status == 0
    assert stages(root_copy)["scores/multi"]["state"] == "done"


def test_replies_of_a_replaced_model_are_not_reported(root_copy):
    short = ["--root", root_copy, "--set", "train.max_steps=1"]
    client, runs = mlflow_runs(root_copy)
    client.delete_experiment(runs[0].info.experiment_id)
    trained = rejoinder("train", "multi-speaker", *short)
    assert (trained.status, "Not logged" in trained.err) == (0, False)
    done = rejoinder("evaluate", *short, "--set", "run.baseline=Multi")
    assert "outputs/fixed-speaker is left out: models/multi-speaker changed" in done.err
    report = json.loads((root_copy / "report.json").read_text())
    assert list(report["systems"]) == [*SYSTEMS[:4], "people"]
    assert report["baseline"] == "multi"
    assert "mechanics only" in report["notice"]


def test_markup_in_a_debate_stays_text_in_the_report(report, tmp_path):
    example = report["examples"][0]
    example["title"] = example["post"] = example["replies"]["generic"]["text"] = "<b>{{ 1 }}</b>"
    page = write_report(tmp_path, report).read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;{{ 1 }}&lt;/b&gt;") == 3


def test_show_takes_a_limit(demo_root):
    assert (
        len(rejoinder("show", "threads", "--root", demo_root, "--limit", 2).out.splitlines()) == 2
    )


def test_doctor_passes_here(spark):
    done = rejoinder("doctor")
    assert done.status == 0, done.out
    assert "3 rows passed through a Python worker" in done.out


def test_the_commands_load_nothing_heavy_until_they_run():
    code = "import sys, rejoinder.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pyspark", "pyarrow", "mlflow", "numpy"} & set(loaded)
