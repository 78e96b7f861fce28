"""Systems and retrievers from outside the package."""

import json
import shutil

import pytest

from rejoinder.config.systems import SystemConfig
from rejoinder.reply import Replier, UserError
from rejoinder.store.root import Root
from rejoinder.systems.registry import system_class
from support.commands import rejoinder, show
from support.replies import OPINION, assert_served_as_scored
from support.trained import runs

SYSTEM = '''
from rejoinder.reply import DeclinedError, Reply, Sentence, System

class Doubter(System):
    """Doubts the best passage."""

    def reply(self, request):
        if request.debate.history:
            raise DeclinedError("It only opens a debate.", "late")
        (hit,) = self.retriever.search(request.debate.opinion, 1)
        sentence = Sentence(f"I doubt this: {hit.text}", passage_ids=(hit.passage_id,))
        return Reply(self.name, sentence.text, (sentence,), (hit,))
'''
RETRIEVER = """
from rejoinder.reply import Hit, Retriever

class Echo(Retriever):
    def __init__(self, root, index, settings):
        pass

    def search(self, text, limit):
        return [Hit("1", "echo.txt", f"Some say {text.strip()}.", score=1, page=3)]
"""


@pytest.fixture
def doubter(tmp_path):
    (path := tmp_path / "Doubter.py").write_text(SYSTEM)
    return path


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Laid out as pip would install it."""
    (metadata := tmp_path / "site/outside-1.0.dist-info").mkdir(parents=True)
    (metadata.parent / "outside_parts.py").write_text(SYSTEM + RETRIEVER)
    (metadata / "METADATA").write_text("Name: outside\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[rejoinder.systems]\nsceptic = outside_parts:Doubter\nbroken = no_such_module:System\n"
        "[rejoinder.retrievers]\necho = outside_parts:Echo\n"
    )
    monkeypatch.syspath_prepend(metadata.parent)


def test_a_system_in_a_file_replies_is_scored_and_reaches_mlflow(root_copy, doubter):
    def succeed(*arguments):
        done = rejoinder(*arguments, "--root", root_copy)
        assert done.status == 0, done.err
        return done.out

    reply = json.loads(succeed("reply", OPINION, "--system", doubter, "--json"))
    assert (reply["system"], reply["text"][:13]) == ("doubter", "I doubt this:")
    shutil.rmtree(root_copy / "outputs")
    succeed("generate", doubter)
    first = Root(root_copy).current("outputs/doubter")
    late = sum(row["split"] == "test" and row["depth"] > 0 for row in show("samples", root_copy))
    assert first.counted == {"declined_late": late}
    assert sum(not row["text"] for row in show("outputs/doubter", root_copy)) == late < first.rows
    assert_served_as_scored(root_copy, str(doubter))

    doubter.write_text(SYSTEM + "# edited\n")
    succeed("generate", doubter)
    assert Root(root_copy).current("outputs/doubter").fingerprint != first.fingerprint

    doubter.unlink()  # scoring needs only what was stored
    succeed("evaluate")
    scores = json.loads((root_copy / "report.json").read_text())["systems"]["doubter"]
    (run,) = (run for run in runs(root_copy) if run.info.run_name == "doubter")
    assert run.data.metrics["rouge_l"] == pytest.approx(scores["rouge_l"]) != 0
    compared = json.loads(succeed("compare", "--format", "json", f"--set=run.baseline={doubter}"))
    assert compared["baseline"] == "doubter"


def test_a_package_adds_a_system_and_a_broken_one_is_left_out(own_root, package):
    replier = Replier(own_root)
    assert replier.systems[-2:] == ("retrieval", "sceptic")
    assert replier.reply("Free trams", system="sceptic").text.startswith("I doubt this: Free trams")
    with pytest.raises(UserError, match="Cannot load no_such_module"):
        replier.reply("Free trams", system="broken")


def test_a_package_adds_a_retriever(own_root, package):
    reply = Replier(own_root, overrides="retriever.name=echo").reply("bees hum", system="retrieval")
    assert (reply.text, reply.evidence[0].page) == ("Some say bees hum.", 3)
    with pytest.raises(UserError, match="Did you mean 'echo'"):
        Replier(own_root, overrides="retriever.name=ecko")


def test_a_request_cannot_name_a_file_to_run(own_root, tmp_path):
    (path := tmp_path / "toucher.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(UserError, match="Unknown system"):
        Replier(own_root).reply("Free trams", system=str(path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("own.py", "\n1 / 0", "line 2: ZeroDivisionError"),
        ("own.py", "", "must define one subclass of System"),
        ("own.py", SYSTEM.replace("(hit,))", "())"), "not in its reply's evidence"),
        ("own.py", SYSTEM.replace("return Reply", "return 'No.' or Reply"), "must give a Reply"),
        ("own.py", SYSTEM.replace("(sentence,)", "['No.']"), "gave str in its sentences"),
        ("own.py", SYSTEM.replace("sentence.text", "None"), "gave NoneType in its text"),
        ("retrieval.py", SYSTEM, "name of rejoinder's own retrieval"),
        ("my own.py", SYSTEM, "Rename"),
    ],
)
def test_a_mistake_in_a_file_is_explained(own_root, tmp_path, name, source, message):
    (tmp_path / name).write_text(source)
    done = rejoinder("reply", "Free trams", "--root", own_root, "--system", tmp_path / name)
    assert (done.status, message in done.err) == (2, True), done.err


def test_an_unknown_kind_is_an_error():
    with pytest.raises(UserError, match="unknown kind, 'retreival'"):
        system_class(SystemConfig("retrieval", "retreival"))
