import csv
import io
import json
import math
import shutil

import pandas as pd
import pytest

from rejoinder.store.root import Root
from rejoinder.tracking.tracker import Tracker
from support.commands import rejoinder
from support.scored import stored_examples, stored_outputs, target
from support.trained import runs

QUICK = ["--set", "run.shuffles=200"]


def evaluate(root, *arguments):
    done = rejoinder("evaluate", "--root", root.path, *QUICK, *arguments)
    assert (done.status, "Not logged" in done.err) == (0, False), done.err
    return done


def compared(root, *arguments):
    done = rejoinder("compare", "--root", root.path, "--format", "json", *QUICK, *arguments)
    assert done.status == 0, done.err
    return json.loads(done.out), done.err


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    stored_examples(root := Root(tmp_path_factory.mktemp("scored") / "a root"))
    stored_outputs(root, "single", lambda _: "nobody wants it", {"search.beam": 5})
    stored_outputs(root, "multi", target, {"search.beam": 5})
    evaluate(root)
    return root


@pytest.fixture
def copy(scored, tmp_path):
    return Root(shutil.copytree(scored.path, tmp_path / "copy"))


def test_mlflow_alone_gives_the_whole_report(scored, copy):
    expected = json.loads((scored.path / "report.json").read_text())
    for stage in ("examples", "outputs", "scores", "corpus"):
        shutil.rmtree(copy.path / stage)
    report, _ = compared(copy)
    assert report | {"runs": None} == expected | {"runs": None}
    assert (report["baseline"], report["systems"]["multi"]["bleu2"]) == ("single", 100)
    assert report["systems"]["multi"]["meteor_p"] < 0.02
    assert "meteor_p" not in report["systems"]["single"]


def test_every_format_has_the_scores_and_their_tests(scored, tmp_path):
    for suffix in ("txt", "md", "tex", "html"):
        file = tmp_path / f"table.{suffix}"
        assert rejoinder("compare", "--root", scored.path, *QUICK, "--output", file).out == ""
        for expected in ("100.00", "p=0.0", "not quality", "bootstrap", "Counter-arguments"):
            assert expected in " ".join(file.read_text().split()), suffix
    printed = rejoinder("compare", "--root", scored.path, "--format", "CSV", "--baseline", "multi")
    rows = {(r["run"], r["turns"], r["score"]): r for r in csv.DictReader(io.StringIO(printed.out))}
    assert float(rows["single", "0", "length"]["value"]) == 3
    assert float(rows["single", "all", "rouge_l"]["p"]) < 0.002
    assert rows["multi", "all", "rouge_l"]["p"] == ""


def test_each_run_has_its_tables_and_plots_in_mlflow(scored):
    one, other = runs(scored.path)
    assert {one.info.run_name, other.info.run_name} == {"single", "multi"}
    assert all(name.endswith("_p") for name in one.data.metrics.keys() ^ other.data.metrics.keys())
    files = Tracker(scored.path).files(one.info.run_id)
    table = pd.read_json(files.download_artifacts("scores.json"), orient="split")
    logged = table[table["turns"] == "all"].set_index("score")["value"]
    assert logged["meteor"] == pytest.approx(one.data.metrics["meteor"], abs=0.001)
    assert sum(file.path.endswith(".png") for file in files.list_artifacts()) == 2


def test_the_latest_run_is_the_one_scored_last_and_others_go_by_id(scored, copy):
    before = sorted(scored.path.rglob("*"))
    stored_outputs(copy, "multi", lambda _: "no", {"search.beam": 1})
    evaluate(copy)
    assert sorted(scored.path.rglob("*")) == before
    assert compared(copy)[0]["systems"]["multi"]["length"] == 1
    listed = rejoinder("compare", "--root", copy.path, "--list").out.splitlines()
    ids = [line[:6] for line in listed if "  multi  search.beam=" in line]
    report, _ = compared(copy, *ids, "--baseline", ids[1])
    assert list(report["systems"]) == ["multi [search.beam=1]", "multi [search.beam=5]"]
    assert report["baseline"] == "multi [search.beam=5]"
    assert list(compared(copy, ids[1], "--baseline", "Multi")[0]["systems"]) == ["multi"]

    stored_outputs(copy, "multi", target, {"search.beam": 5})
    evaluate(copy)
    assert compared(copy, "Multi")[0]["systems"]["multi"]["length"] == 4


def test_oracles_are_labelled_and_tested_on_the_same_samples(copy):
    stored_outputs(copy, "generic", target, {"system.oracle": True})
    assert "generic (oracle)" in evaluate(copy).out.partition("An example")[2]
    planned = compared(copy)[0]
    assert (planned["runs"]["generic (oracle)"]["oracle"], planned["oracle"]) == (True, False)
    stored_examples(copy, oracle=True)
    stored_outputs(copy, "multi", target)
    evaluate(copy)
    report, warned = compared(copy)
    assert list(report["systems"]) == ["generic (oracle)", "single", "multi", "multi (oracle)"]
    assert sorted(run.info.run_name for run in runs(copy.path)) == sorted(report["systems"])
    assert "bleu2_p" in report["systems"]["multi (oracle)"]
    assert report["oracle"]
    for expected in ("inflates multi (oracle)", "given to generic (oracle)", "in retrieve.oracle"):
        assert expected in warned


def test_runs_of_other_test_samples_are_warned_of_and_not_tested(scored, copy):
    stored_examples(copy, threads=11)
    stored_outputs(copy, "retrieval", target)
    evaluate(copy)
    report, warned = compared(scored, "--root", copy.path)
    assert list(report["systems"]) == ["retrieval", "single", "multi"]
    assert "DIFFERENT DATA: retrieval used" in warned
    assert "bleu2_p" not in report["systems"]["retrieval"]
    assert list(report["examples"][0]["replies"]) == ["single", "multi"]


def test_a_run_without_a_scorecard_shows_its_metrics_until_it_is_scored_again(copy):
    shutil.rmtree(copy.path / "mlflow-artifacts")
    report, warned = compared(copy)
    assert (report["systems"]["multi"]["bleu2"], report["intervals"]["multi"]) == (100, {})
    assert "no scorecard" in warned
    for form in ("terminal", "html", "csv"):
        assert "100.0" in rejoinder("compare", "--root", copy.path, "--format", form).out
    evaluate(copy)
    assert compared(copy)[0]["intervals"]["multi"]["bleu2"] == [100, 100]


def test_an_oracle_root_has_the_baseline_that_evaluate_gave_it(tmp_path):
    stored_examples(root := Root(tmp_path), oracle=True)
    for system in ("single", "multi"):
        stored_outputs(root, system, target)
    evaluate(root)
    report, _ = compared(root)
    assert report["baseline"] == "single (oracle)"
    assert report["systems"]["multi (oracle)"]["bleu2_p"] == 1


@pytest.mark.parametrize("content", ["{", '{"format_version": 1}'])
def test_a_damaged_scorecard_is_named_and_can_be_made_again(copy, content):
    file = next(copy.path.rglob("scorecard.json"))
    file.write_text(content)
    done = rejoinder("compare", "--root", copy.path)
    assert (done.status, f"{file} is damaged" in done.err) == (2, True)
    file.unlink()
    evaluate(copy)
    assert "no scorecard" not in compared(copy)[1]


def test_a_run_that_a_root_shares_with_its_copy_is_read_where_it_was_scored_last(copy, tmp_path):
    earlier = shutil.copytree(copy.path, tmp_path / "earlier")
    shutil.rmtree(earlier / "mlflow-artifacts")
    evaluate(copy)
    for wanted in ([], [runs(copy.path)[0].info.run_id]):
        assert "no scorecard" not in compared(copy, "--root", earlier, *wanted)[1]


def test_a_changed_setting_is_named_in_the_report_and_in_mlflow(copy):
    stored_outputs(copy, "multi", target, {"search.beam": 1})
    assert "multi [search.beam=1]" in " ".join(evaluate(copy).out.split())
    run = json.loads((copy.path / "report.json").read_text())["runs"]["multi"]
    named = {run.info.run_name: run.info.run_id for run in runs(copy.path)}
    assert sorted(named) == ["multi", "multi [search.beam=1]", "single"]
    assert (run["run_id"], run["settings"]) == (named[run["label"]], ["search.beam=1"])
    page = (copy.path / "report.html").read_text().partition('id="runs"')[2]
    assert all(fact in page for fact in (run["run_id"][:8], run["scored"][:10], "search.beam=1"))


def test_three_runs_of_a_system_show_each_differing_setting(copy):
    for beam, tokens in ((5, 50), (1, 50), (1, 9)):
        settings = {"search.beam": beam, "search.max_sentence_tokens": tokens}
        stored_outputs(copy, "retrieval", target, settings)
        evaluate(copy)
    listed = rejoinder("compare", "--root", copy.path, "--list").out.splitlines()
    ours = [line for line in listed if "retrieval" in line]
    assert ours[0].endswith("retrieval  search.beam=1  search.max_sentence_tokens=9")
    assert list(compared(copy, *(line[:8] for line in ours))[0]["systems"]) == [
        f"retrieval [search.beam={beam}, search.max_sentence_tokens={tokens}]"
        for beam, tokens in ((1, 9), (1, 50), (5, 50))
    ]
    assert len({run.info.run_name for run in runs(copy.path)}) == 5


def test_mlflow_keeps_only_the_latest_p_values(copy):
    evaluate(copy, "--set=run.baseline=multi")
    logged = {run.info.run_name: run.data for run in runs(copy.path)}
    tests = [p for name, p in logged["multi"].metrics.items() if name.endswith("_p")]
    assert tests
    assert all(map(math.isnan, tests))
    assert "tested_against" not in logged["multi"].tags
    assert logged["single"].tags["tested_against"] == "multi"
    assert logged["single"].metrics["bleu2_p"] < 0.02


def test_a_name_takes_a_run_from_each_root(scored, copy):
    assert "very same run of multi" in compared(scored, "--root", copy.path, "multi")[1]
    client = Tracker(copy.path).client()
    for run in runs(copy.path):
        client.delete_run(run.info.run_id)
    shutil.rmtree(copy.path / "outputs/single")
    evaluate(copy)
    report, warned = compared(scored, "--root", copy.path, "multi", "single")
    assert sorted(report["systems"]) == ["multi [a root]", "multi [copy]", "single"]
    assert f"{copy.path} has no scored run of single" in warned


def test_the_report_opens_with_the_lead_and_marks_the_baseline_and_the_best(scored):
    page = (scored.path / "report.html").read_text()
    opening = page.partition("</h1>")[2].partition("<nav>")[0]
    assert "multi (100.00) leads on BLEU-2, ahead of single" in opening
    assert "is unlikely to be chance" in opening
    assert "single<small>baseline</small>" in page
    assert "<mark>100.00</mark>" in page
    assert "<mark>3.00</mark>" not in page  # No length is the best.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mutli"], "Did you mean 'multi'?"),
        (["--baseline", "abcdef"], "compare --list"),
        (["--set", "run.baseline=mutli"], "Unknown system 'mutli'"),
        (["--output", "table.pdf"], "Give --format"),
        (["--output", "no/such/folder.md"], "Cannot write"),
        (["--root", "nowhere"], "no scored run"),
        (["--list", "--output", "runs.csv"], "Give it alone"),
    ],
)
def test_a_mistake_is_named(scored, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = rejoinder("compare", "--root", scored.path, *arguments)
    assert (done.status, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in done.err


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database " * 100)
    done = rejoinder("compare", "--root", tmp_path)
    assert (done.status, "mlflow.db: file is not a database" in done.err) == (2, True)
