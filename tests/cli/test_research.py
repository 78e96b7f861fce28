"""From an idea to a table: export, import and sweep."""

import csv
import io
import json
import re
import shlex
from pathlib import Path
from statistics import fmean, stdev

import pytest
from datasets import load_dataset

from rejoinder.config.grid import parse_grid, trials
from rejoinder.evaluate.files import texts_by_id
from rejoinder.evaluate.study.design import load_study
from rejoinder.store.root import Root
from support.commands import rejoinder, show
from support.debates import write_lines
from support.releases import output_of
from support.scored import held_out_rows, stored_examples
from support.trained import before_step, runs, terminate

PAGE = Path(__file__).parents[2] / "docs/comparing.md"
BRIEF = ["--set=train.max_steps=2", "--set=search.beam=1", "--set=search.max_sentence_tokens=5"]


@pytest.fixture(autouse=True)
def beside_the_root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(folder):
    return load_dataset(str(Path(folder).absolute()), cache_dir="cache")


def compared(*arguments):
    return json.loads(output_of("compare", "--format=json", *arguments))


def targets(root):
    tested = [row for row in show("samples", root) if row["split"] == "test"]
    return [{"id": row["sample_id"], "text": row["target"]} for row in tested]


def test_the_docs_go_from_a_sweep_to_a_latex_table(small_root):
    page = re.search(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    export, imported, sweep, compare = (shlex.split(line)[1:] for line in page.splitlines())
    output_of(*export)
    rows = opened("dataset")["test"]
    write_lines(Path("replies.jsonl"), [{"id": row["id"], "text": row["target"]} for row in rows])
    output_of(*imported)
    printed = output_of(*sweep, *BRIEF)
    output_of(*compare)

    table = Path("table.tex").read_text()
    assert all(part in table for part in (r"$\pm$", "3 seeds", "baseline", r"\textbf{100.00}"))
    assert table.count("mine (100.00) leads on BLEU-2") == 1
    assert "\N{PLUS-MINUS SIGN}" in printed
    report, rates = compared("multi", "mine", "--baseline=mine"), ("0.05", "0.15")
    assert list(report["systems"]) == [*(f"multi [train.learning_rate={r}]" for r in rates), "mine"]
    perfect = ("bleu2", "bleu2_single", "bleu2_equal_length", "rouge_l", "rouge_l_single")
    assert [report["systems"]["mine"][score] for score in perfect] == pytest.approx([100] * 5)

    (parent,) = (run for run in runs(small_root) if run.info.run_name.startswith("sweep of multi"))
    nested = [
        r for r in runs(small_root) if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    ]
    assert (parent.info.status, len({run.info.run_name for run in nested})) == ("FINISHED", 6)
    values = [
        run.data.metrics["perplexity"]
        for run in nested
        if run.data.params["train.learning_rate"] == "0.05"
    ]
    name = "multi [train.learning_rate=0.05]"
    assert report["systems"][name]["perplexity"] == pytest.approx(fmean(values))
    assert report["spread"][name]["perplexity"] == pytest.approx(stdev(values)) != 0
    assert compared(parent.info.run_id[:8])["systems"].keys() == report["systems"].keys() - {"mine"}
    assert len(compared("multi", "--no-mean")["systems"]) == 6
    assert compared("multi", "--baseline", name)["baseline"] == name


def test_a_sweep_resumes_and_outlives_a_failed_trial(small_root, monkeypatch):
    sweep = ["sweep", "multi", "--grid=train.learning_rate=0.1", "--seeds=4,5", *BRIEF]
    taken = before_step(monkeypatch, 3, terminate)
    assert rejoinder(*sweep).status == 143
    output_of(*sweep)
    assert len(taken) == 4
    states = [run.info.status for run in runs(small_root) if "multi" in run.info.run_name.split()]
    assert states.count("FINISHED") == 3

    done = rejoinder("sweep", "multi", "--grid=train.learning_rate=1e38,0.1", "--seeds=4,", *BRIEF)
    assert (done.status, "1 of 2 trials failed: train.learning_rate=1e+38" in done.err) == (2, True)
    assert "BLEU-2" in done.out


def test_a_grid_as_people_type_it():
    grid = parse_grid(["Search.Beam = 1, 5,1", "threads.bots=[a,b],[c]"], "2")
    assert grid == {
        "search.beam": ["1", "5"],
        "threads.bots": ["[a,b]", "[c]"],
        "train.seed": ["1", "2"],
    }
    assert trials(grid)[1] == ["search.beam=1", "threads.bots=[a,b]", "train.seed=2"]


def test_an_export_has_every_split_as_clean_text(small_root):
    output_of("export", "train", "--to", "all")
    output_of("export", "--to", "all")
    output_of("export", "--to", "chats", "--format", "chat")
    samples = {row["sample_id"]: row for row in show("samples", small_root)}
    passages = {row["passage_id"]: row["text"] for row in show("passages", small_root)}
    found = {row["sample_id"]: row["passages"] for row in show("examples", small_root)}
    data, chats = opened("all"), opened("chats")
    assert data.num_rows == chats.num_rows == {"train": 45, "validation": 8, "test": 8}
    for split in data:
        for row, chat in zip(data[split], chats[split], strict=True):
            sample = samples[row["id"]]
            assert sample["split"] == split
            assert (row["post"], row["target"]) == (sample["post"], sample["target"])
            turns = [(("author", "other")[t["speaker"] - 1], t["text"]) for t in sample["history"]]
            assert [(turn["speaker"], turn["text"]) for turn in row["history"]] == turns
            evidence = [passages[passage["passage_id"]] for passage in found[row["id"]]]
            assert [passage["text"] for passage in row["evidence"]] == evidence
            _, asked, answer = (message["content"] for message in chat["messages"])
            assert all(text in asked for text in (row["post"], *evidence, *dict(turns).values()))
            assert answer == row["target"]
    assert "| train | 45 |" in Path("all/README.md").read_text()
    assert "another format" in rejoinder("export", "--to", "all", "--format", "chat").err


def test_released_examples_are_exported_from_their_tokens(tmp_path):
    stored_examples(Root(tmp_path / "rejoinder-out"))
    output_of("export", "--to", "all")
    data = opened("all")
    assert data.num_rows == {"train": 4, "test": len(held_out_rows())}
    assert (data["test"][1]["title"], data["test"][1]["target"]) == (
        "Topic0 is good.",
        "Nobody wants that",
    )


def test_an_import_names_its_gaps_and_is_a_system_like_any_other(small_root):
    lost, *rest = targets(small_root)
    file = write_lines(Path("mine.jsonl"), [*rest, rest[0], {"id": "stray", "text": "No."}])
    done = rejoinder("import", "Mine", file)
    assert f"1 of the test samples, with id '{lost['id']}'" in done.err
    assert "1 of its replies, with id 'stray'" in done.err
    assert f"1 of its replies, with id '{rest[0]['id']}'" in done.err
    result = Root(small_root).current("outputs/mine")
    assert (result.rows, result.dropped["unknown_id"]) == (8, 1)

    assert "mine left 1 of the samples unanswered" in " ".join(
        output_of("evaluate", "--set=run.baseline=mine").split()
    )
    report = json.loads((small_root / "report.json").read_text())
    assert (report["baseline"], report["systems"]["mine"]["rouge_l_single"]) == ("mine", 87.5)
    assert [run.info.run_name for run in runs(small_root)].count("mine") == 1
    output_of("rate", "export", "tasks.csv", "--study", "new")
    assert "mine" in load_study(small_root / "studies/new").outputs


@pytest.mark.parametrize("above", ["", "My replies\r\n\r\n", "sep=;\r\n"])
def test_replies_as_a_spreadsheet_saves_them(above):
    file = Path("mine.csv")
    file.write_bytes(f"{above}ID;Text\r\n7;No, never.\r\n;\r\n".encode("utf-8-sig"))
    assert texts_by_id(file) == {"7": ["No, never."]}


def test_imported_seeds_have_their_mean_and_spread_in_every_format(small_root):
    for seed, words in ((1, 9), (1, 1), (2, 2), (3, 3)):  # The second replaces the first.
        replies = [row | {"text": "no " * words} for row in targets(small_root)]
        output_of("import", "mine", write_lines(Path("mine.jsonl"), replies), "--seed", seed)
    for form in ("terminal", "markdown", "html"):
        assert "2.00 \N{PLUS-MINUS SIGN} 1.00" in output_of("compare", "--format", form)
    assert r"2.00 $\pm$ 1.00" in output_of("compare", "--format=latex")
    rows = csv.DictReader(io.StringIO(output_of("compare", "mine", "--format=csv")))
    lengths = {(r["value"], r["sd"], r["seeds"]) for r in rows if r["score"] == "length"}
    assert lengths == {("2.0", "1.0", "3")}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import multi stray.jsonl", "name of rejoinder's own multi"),
        ("import human stray.jsonl", "name of rejoinder's own human"),
        ("import ../up stray.jsonl", "a system's name is"),
        ("import mine stray.jsonl", "answers no test sample"),
        ("import mine twice.jsonl", "more than one reply for id 't0-0'"),
        ("import mine absent.jsonl", "no such file"),
        ("export dev --to new", "Unknown split"),
        ("export validation --to new", "validation split is empty"),
        ("export --to .", "holds other files"),
        ("export --to stray.jsonl", "is a file"),
        ("export --to s3://bucket/new", "takes a local folder"),
        ("sweep multi", "nothing to sweep"),
        ("sweep multi --grid train.seed", "key=value,value"),
        ("sweep multi --grid train.rate=1,2", "Unknown setting"),
        ("sweep multi --grid train.seed=1,2 --seeds 3", "in the grid twice"),
        ("sweep multi --grid examples.bank_size=1,2", "changes the data"),
        ("sweep multi --seeds 0", "takes a count"),
        ("sweep multi --seeds 1000 --grid search.beam=1,2", "past the limit"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_made(tmp_path, command, message):
    stored_examples(Root(tmp_path / "rejoinder-out"))
    write_lines(tmp_path / "stray.jsonl", [{"id": "stray", "text": "No."}])
    write_lines(tmp_path / "twice.jsonl", [{"id": "t0-0", "text": text} for text in "AB"])
    before = sorted(tmp_path.rglob("*"))
    done = rejoinder(*command.split())
    assert (done.status, message in done.err) == (2, True), done.err
    assert sorted(tmp_path.rglob("*")) == before
