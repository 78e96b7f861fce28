"""`rate` and `relevance`, on a run of the demo data."""

import json
import shutil
import subprocess

import requests

from rejoinder.evaluate.study.design import ASPECTS, load_study
from support.commands import REJOINDER, rejoinder, show
from support.studies import read_sheet, save_sheet


def letters(text):
    return "".join(filter(str.isalnum, text.lower()))


def test_a_study_goes_from_tasks_to_the_table_and_outlives_its_models(root_copy, tmp_path):
    def rate(*arguments):
        done = rejoinder("rate", *arguments, "--root", root_copy)
        assert done.status == 0, done.err
        return done.out

    chosen = ["--system", "Retrieval", "--system", "multi", "--threads", 2]
    rate("export", tmp_path / "tasks.csv", "--rater", "Ann", "--rater", "Bo", *chosen)
    study = load_study(root_copy / "studies/default")
    samples = {row["sample_id"]: row for row in show("samples", root_copy)}
    written = {"human": {name: row["target"] for name, row in samples.items()}} | {
        system: {row["sample_id"]: row["text"] for row in show(f"outputs/{system}", root_copy)}
        for system in ("retrieval", "multi")
    }
    assert len({samples[thread.sample_id]["thread_id"] for thread in study.threads}) == 2
    for thread in study.threads:
        assert samples[thread.sample_id]["split"] == "test"
        assert {s: letters(c.text) for c in thread.candidates for s in c.systems} == {
            system: letters(texts[thread.sample_id]) for system, texts in written.items()
        }

    worth = {"human": 5, "retrieval": 3, "multi": 2}
    rows = [
        row | dict.fromkeys(ASPECTS, worth[study.candidates[row["candidate"]].systems[0]])
        for row in read_sheet(tmp_path / "tasks.csv")
    ]
    assert rate("import", save_sheet(tmp_path / "answers.csv", rows)) == "12 rows: new 12.\n"
    for stage in ("models", "outputs", "examples", "samples"):
        shutil.rmtree(root_copy / stage)
    after = json.loads(rate("report", "--json"))["after"]
    assert {system: means["coherence"] for system, means in after["systems"].items()} == worth
    assert "Alpha 1.000 1.000 1.000" in " ".join(rate("report").split())


def test_the_page_is_served_on_loopback_until_it_is_stopped(root_copy):
    command = [*REJOINDER, "rate", "--root", root_copy, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert "Reply 1" in requests.get(f"{url}resume?rater=ann", timeout=60).text
        finally:
            server.terminate()
    assert server.returncode == 0
    systems = load_study(root_copy / "studies/default").outputs
    assert "multi" in systems
    assert "generic" not in systems


def test_mistakes_are_explained(root_copy, tmp_path):
    def error(*arguments):
        done = rejoinder("rate", *arguments, "--root", root_copy)
        assert done.status == 2
        return done.err

    shutil.rmtree(root_copy / "outputs/single")
    tasks = tmp_path / "tasks.csv"
    assert "holds no study" in error("report")
    assert "rejoinder generate single" in error("export", tasks, "--system", "single")
    assert "Did you mean 'multi'" in error("export", tasks, "--system", "mult")
    assert "--study takes" in error("export", tasks, "--study", "../up")
    assert "Options go after" in error("--study", "other", "report")
    assert "Cannot write" in error("export", tmp_path / "absent/tasks.csv")
    assert "already drawn" in error("export", tasks, "--seed", 2)
    assert "no ratings yet" in error("report")
    assert "No such file" in error("import", tasks)


def test_relevance_is_trained_once(root_copy):
    done = rejoinder("relevance", "--root", root_copy, "--negatives", "HARD", "--json")
    assert done.status == 0, done.err
    mrr = json.loads(done.out)["test"]["easy"]["model"]["mrr"]
    again = rejoinder("relevance", "--root", root_copy, "--negatives", "hard")
    assert "relevance/hard: up to date" in again.err
    assert f"The model {mrr:.2f}" in " ".join(again.out.split())


def test_a_seed_of_zero_before_the_command_is_not_ignored(tmp_path):
    done = rejoinder("rate", "--seed", 0, "export", tmp_path / "tasks.csv", "--root", tmp_path)
    assert "Options go after" in done.err
