"""`reply` and `serve`."""

import json
import os
import subprocess
import sys
from dataclasses import asdict

import pytest
import requests

from rejoinder.reply import Turn, index
from support.commands import REJOINDER, rejoinder
from support.replies import OPINION, SCRIPT_URL


def test_every_option_reaches_the_reply(demo_root, replier, tmp_path):
    (history := tmp_path / "history.txt").write_text("Shops would close.\n\nThey would not.")
    edits = ["--pin", "carbon tax", "--ban", "the", "--style", "2=premise", "--system", "Multi"]
    done = rejoinder("reply", OPINION, "--root", demo_root, "--history", history, *edits, "--json")
    turns = [Turn("other", "Shops would close."), Turn("author", "They would not.")]
    expected = replier.reply(
        OPINION, turns, system="multi", pin=["carbon tax"], ban=["the"], styles={2: "premise"}
    )
    assert json.loads(done.out) == json.loads(json.dumps(asdict(expected)))


@pytest.mark.parametrize(
    ("system", "options"),
    [("retrieval", ["--system=retrieval"]), pytest.param("rebuttal", [], marks=pytest.mark.hub)],
)
def test_it_prints_the_plan_and_the_sources(demo_root, replier, system, options):
    opinion = "Every large city should adopt rent control"
    printed = " ".join(rejoinder("reply", opinion, "--root", demo_root, *options).out.split())
    reply = replier.reply(opinion, system=system)
    source = reply.evidence[0]
    for part in (reply.text, f"{source.phrases[0]} [1]", f"[1] {source.url}", "model-written"):
        assert part in printed
    assert f"Plan ({system})" in printed


def test_a_source_is_cited_with_all_that_it_states(tmp_path):
    stated = {"title": "Trams", "author": "Ana Ruiz", "outlet": "The Post", "date": "2024-05-01"}
    (news := tmp_path / "news.jsonl").write_text(
        json.dumps(stated | {"text": "Free trams drew very few drivers."})
    )
    index(news, tmp_path / "root")
    command = ["reply", "Free trams", "--root", tmp_path / "root", "--system=retrieval"]
    assert 'Ana Ruiz, "Trams", The Post, 2024-05-01\n' in rejoinder(*command).out
    reply = json.loads(rejoinder(*command, "--json").out)
    assert reply["evidence"][0].items() >= (stated | {"page": None}).items()
    assert reply["sentences"][0]["kind"] == "quote"


def test_retrieval_of_a_piped_opinion_needs_neither_spark_nor_torch(own_root):
    command = [sys.executable, "-X", "importtime", *REJOINDER[1:], "reply", "-", "--root", own_root]
    command.append("--system=retrieval")
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, input="Lighthouses", capture_output=True, text=True, env=plain)
    assert r"Zo\xeb says" in " ".join(done.stdout.split()), done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"pyarrow", "pyspark", "torch", "transformers"} == {"pyarrow"}
    assert SCRIPT_URL in done.stdout
    assert "\x1b" not in done.stdout


def test_mistakes_exit_with_one_message(demo_root, tmp_path):
    for arguments, message in [
        (["", "--root", demo_root], "The opinion is empty"),
        ([OPINION, "--root", tmp_path], "rejoinder index FOLDER"),
        ([OPINION, "--root", demo_root, "--style", "claim"], "as in 1=claim"),
        ([OPINION, "--root", demo_root, "--history", tmp_path / "absent"], "Cannot read"),
    ]:
        done = rejoinder("reply", *arguments)
        assert (done.status, done.out, message in done.err) == (2, "", True)


def test_serve_answers_on_loopback_until_it_is_stopped(own_root):
    command = [*REJOINDER, "serve", "--root", own_root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            long = {"opinion": "Free trams. " * 4000, "system": "retrieval"}
            answer = requests.post(f"{url}api/reply", json=long, timeout=60).json()
            assert answer["text"].startswith("Free trams drew walkers")
        finally:
            server.terminate()
    assert server.returncode == 0
