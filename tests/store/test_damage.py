"""Each kind of stored file is cut or removed. Commands work, or give a remedy that does."""

import re
import resource
import shutil
import tarfile
from pathlib import Path

import pytest
import torch

from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.models.pretrained.copies import make_once
from rejoinder.store.named_files import here_or_copy, keep_copy
from rejoinder.store.root import Root
from rejoinder.store.schemas import TABLES
from rejoinder.train.checkpoint import Progress, read_checkpoint, save_checkpoint
from support.commands import rejoinder, stages
from support.debates import comment, post, write_lines
from support.releases import output_of
from support.replies import LANES

RELEASE = Path(__file__).parents[1] / "releases/0.1.0.tar.xz"
MODEL = "seq2seq"


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


each_harm = pytest.mark.parametrize("harm", [cut, Path.unlink], ids=["cut", "removed"])


def mended(root, file, command, maker):
    """The command's output, after doing just what each of its errors says."""
    for _ in range(3):
        if (done := rejoinder(*command, "--root", root)).status == 0:
            return done.out
        if deleted := re.search(r"Delete (\S+?),? and", done.err):
            assert file.name in done.err
            (file if deleted[1] == "it" else Path(deleted[1])).unlink()
            if deleted[1] == "it":
                continue
        # Without its manifest or pointer, a stage is only unfinished, and has no file to name.
        assert file.name in done.err or file.name in ("manifest.json", "current.json"), done.err
        assert f"`rejoinder {maker[0]}" in done.err
        mended(root, file, maker, maker)
    pytest.fail(f"{file} was not mended: {done.err}")


@each_harm
def test_every_file_of_an_index(tmp_path, harm):
    news = write_lines(tmp_path / "news.jsonl", [{"url": u, "text": t} for u, t in LANES.items()])
    root, index = tmp_path / "root", ["index", news, "--json"]
    reply = ["reply", "Bike lanes are good for shops", "--system", "retrieval"]
    commands = [reply, ["show", "phrases"], ["show", "passages"], index]
    output_of(*index, "--root", root)
    expected = [output_of(*command, "--root", root) for command in commands]
    files = sorted(path for path in root.rglob("[!.]*") if path.is_file())
    assert {".arrow", ".npy", ".parquet", ".json", ".articles"} <= {path.suffix for path in files}
    whole = shutil.copytree(root, tmp_path / "whole")
    for file in files:
        harm(file)
        assert [mended(root, file, command, index) for command in commands] == expected, file
        shutil.copytree(whole, root, dirs_exist_ok=True)


@pytest.fixture
def released(tmp_path):
    """A root of the first release, whose results have no record of their sizes."""
    with tarfile.open(RELEASE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "root"


@each_harm
def test_every_file_of_a_model_and_its_replies(released, harm):
    train, generate, show = ["train", MODEL], ["generate", MODEL], ["show", f"outputs/{MODEL}"]
    shutil.rmtree(released / "outputs")
    expected = output_of(*generate, "--root", released), output_of(*show, "--root", released)
    model, outputs = (Root(released).current(f"{kind}/{MODEL}") for kind in ("models", "outputs"))
    # The first has no recorded size. Mending it gives the others one.
    for name in ("weights.safetensors", "weights.safetensors", "model.json", "vocabulary.json"):
        harm(model.data / name)
        shutil.rmtree(outputs.path)
        assert mended(released, model.data / name, generate, train) == expected[0]
    harm(part := outputs.data / "part-0.parquet")
    assert stages(released)[outputs.stage]["state"] == "damaged"
    assert mended(released, part, show, generate) == expected[1]


def test_a_released_index_that_was_cut_is_named(released):
    index = Root(released).current("index")
    cut(file := index.data / "ids.npy")
    done = rejoinder(
        "reply", "Rent control helps tenants", "--system=retrieval", "--root", released
    )
    assert (done.status, f"{file} is damaged" in done.err) == (2, True)
    assert f"Delete {index.path / 'manifest.json'}, and then `rejoinder index`" in done.err


def garble_footer(path):
    content = path.read_bytes()
    length = int.from_bytes(content[-8:-4], "little")
    path.write_bytes(content[: -8 - length] + b"\xff" * length + content[-8:])


@pytest.mark.parametrize("harm", [cut, Path.unlink, garble_footer])
def test_every_released_table_is_found_short_of_its_rows(released, harm):
    assert "damaged" not in {stage["state"] for stage in stages(released).values()}
    for name in (*TABLES, "outputs/retrieval"):
        data = Root(released).current(name).data
        harm(max(data.rglob("*.parquet"), key=lambda path: path.stat().st_size))
        done = rejoinder("show", name, "--root", released)
        assert (done.status, str(data) in done.err, "makes it again" in done.err) == (2, True, True)
        assert stages(released)[name]["state"] == "damaged"


def test_a_released_table_that_lacks_a_file_is_made_again(released):
    generate, show = ["generate", MODEL], ["show", f"outputs/{MODEL}"]
    shutil.rmtree(released / "outputs")
    output_of(*generate, "--root", released)
    expected, outputs = output_of(*show, "--root", released), Root(released).current(show[1])
    for file in (outputs.path / "sizes.json", outputs.data / "part-0.parquet"):
        file.unlink()
    assert "`rejoinder import` if it was imported" in rejoinder(*show, "--root", released).err
    assert mended(released, outputs.data, show, generate) == expected


@each_harm
def test_lost_settings_are_not_replaced_in_silence(released, harm):
    harm(file := released / "settings.json")
    said = rejoinder("generate", "generic", "--root", released).err
    assert (str(file) in said, "`rejoinder prepare`, given the same options" in said) == (
        True,
        True,
    )


def test_a_cut_copy_of_a_named_file_is_named(tmp_path):
    keep_copy(tmp_path, "elsewhere/styles.toml", content := b"one = 1\ntwo = 2\n")
    assert Path(here_or_copy(tmp_path, "elsewhere/styles.toml")).read_bytes() == content
    cut(copy := next(tmp_path.glob("_named/*")))
    with pytest.raises(UserError, match=f"{re.escape(str(copy))} is damaged.*the same options"):
        here_or_copy(tmp_path, "elsewhere/styles.toml")


def test_evaluate_makes_its_own_files_again(released):
    for name in ("scores", "corpus", "relevance", "outputs/multi-speaker", "outputs/retrieval"):
        shutil.rmtree(released / name)
    output_of("evaluate", "--root", released)
    made = ("scores/*/*/analysis.json", "corpus/*/data/corpus.json", "report.json")
    files = [next(released.glob(pattern)) for pattern in made]
    whole = [file.read_bytes() for file in files[:2]]
    for file in (*files, next(released.glob(f"models/{MODEL}/*/metrics.jsonl"))):
        cut(file)
    done = rejoinder("evaluate", "--root", released)
    assert (done.status, "metrics.jsonl is damaged" in done.err) == (0, True)
    assert [file.read_bytes() for file in files[:2]] == whole


def test_prepare_makes_a_table_again(spark, tmp_path):
    dump, root = write_lines(tmp_path / "dump.jsonl", [post(), comment("a")]), tmp_path / "root"
    prepare = ["prepare", "threads", "--debates", dump, "--set", "spark.partitions=1"]
    output_of(*prepare, "--root", root)
    expected = output_of("show", "threads", "--root", root)
    (part := next(root.glob("threads/*/data/*.parquet"))).unlink()
    assert mended(root, part, ["show", "threads"], prepare) == expected


@each_harm
def test_the_quantised_copy_of_a_model_is_made_again(tmp_path, harm, capsys):
    def make(draft):
        (draft / "weights").write_text("0123456789")

    make_once(folder := tmp_path / "copy", make)
    harm(folder / "weights")
    make_once(folder, make)
    assert (folder / "weights").read_text() == "0123456789"
    assert f"{folder / 'weights'} is" in capsys.readouterr().err


class _Engine:
    """As much of one as a checkpoint reads."""

    model, world, scale = torch.nn.Linear(2, 2), World(torch.device("cpu")), None

    def optimiser_state(self):
        return {"moments": torch.zeros(2**22)}


def test_a_disk_that_fills_keeps_the_last_checkpoint(tmp_path):
    save_checkpoint(path := tmp_path / "checkpoint.pt", _Engine(), Progress(step=1))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, limits[1]))
    try:
        with pytest.raises(OSError, match=f"Cannot write {re.escape(str(path))}: File too large"):
            save_checkpoint(path, _Engine(), Progress(step=2))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), read_checkpoint(path)["progress"]["step"]) == ([path], 1)
