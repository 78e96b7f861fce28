import json
import sys
from subprocess import PIPE, Popen

import pytest

from rejoinder.bench import watching
from rejoinder.bench.copies import multiplied
from rejoinder.config.inputs import Inputs
from rejoinder.sources.documents import read_articles
from rejoinder.sources.paths import expand
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import tokenize
from support.commands import rejoinder, stages

KINDS = ["debates", "news", "abstracts"]


@pytest.fixture(scope="module")
def tripled(settings, tmp_path_factory):
    times = dict.fromkeys(KINDS, 3)
    return multiplied(Inputs(), times, settings, tmp_path_factory.mktemp("copies"))


def test_a_copy_has_other_words_in_the_same_places(tripled):
    originals, copies = (
        [tokenize(row["text"]) for row in read_articles(*expand("", [path]), Tally(), 0)]
        for path in tripled.news
    )
    assert len(copies) == 2 * len(originals)
    for original, copy in zip(originals, copies[::2], strict=True):
        assert copy != original
        assert [word == "the" for word in copy] == [word == "the" for word in original]


def test_copies_pass_deduplication_and_the_filters(tripled, demo_root, tmp_path):
    given = [f"--{kind}={path}" for kind in KINDS for path in tripled.patterns(kind)]
    for stage in ("threads", "passages"):
        done = rejoinder("prepare", stage, *given, "--preset=smoke", "--root", tmp_path)
        assert done.status == 0, done.err
    once, thrice = stages(demo_root), stages(tmp_path)
    assert thrice["passages"]["rows"] == 3 * once["passages"]["rows"]
    assert thrice["threads"]["counted"] == {n: 3 * c for n, c in once["threads"]["counted"].items()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells mapped files apart")
def test_a_file_that_two_processes_map_counts_once(tmp_path):
    (file := tmp_path / "index").write_bytes(bytes(2 * 10**8))
    program = (
        "import mmap, os, sys; os.fork(); file = open(sys.argv[1]); "
        "pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ); pages.find(b'x'); "
        "os.write(1, b'.'); sys.stdin.read()"
    )
    use = {"memory_gb": 0, "cpu_seconds": 0}
    with Popen([sys.executable, "-c", program, file], stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.read(2) == b".."
        watching._note(use, {}, process.pid)
    assert 0.2 < use["memory_gb"] < 0.3


def test_bench_prepare_reports_each_stage_at_both_sizes(demo_root):
    done = rejoinder("bench", "prepare", "threads", "--times", 2, "--json")
    assert done.status == 0, done.err
    once, twice = (run["stages"]["threads"] for run in json.loads(done.out)["runs"])
    assert twice["rows"] == 2 * once["rows"] == 2 * stages(demo_root)["threads"]["rows"]
    assert once["rows_per_s"] == once["rows"] / once["seconds"]
    assert once["memory_gb"] > 0.2  # more than the driver alone


def test_no_two_copies_are_alike_however_many_there_are(settings, tmp_path):
    def texts(patterns):
        paths = expand("", patterns)
        return {row["text"] for path in paths for row in read_articles(path, Tally(), 0)}

    news = multiplied(Inputs(), {"news": 41}, settings, tmp_path).news
    assert len(texts(news)) == 41 * len(texts(Inputs().patterns("news")))


def test_a_full_size_run_goes_on_from_its_folder(demo_root, tmp_path):
    command = ("bench", "full-size", tmp_path, "--stage=threads", "--debates-times=3", "--json")
    first, again = (json.loads(rejoinder(*command).out)["runs"][0]["stages"] for _ in range(2))
    assert first["threads"]["rows"] == 3 * stages(demo_root)["threads"]["rows"]
    assert first["threads"]["cpu_seconds"] > 0
    assert again == first


def test_bench_prepare_ends_as_the_command_that_it_times(tmp_path, capfd):
    assert rejoinder("bench", "prepare", "passages", "--news", tmp_path / "absent").status == 2
    assert "absent" in capfd.readouterr().err
