"""Both promises, tried on a root that each release made: see scripts/pack_release.py."""

import json
import shutil
import tarfile
import tomllib
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import rejoinder.reply
from rejoinder.config.inputs import Inputs
from rejoinder.config.load import load_settings
from rejoinder.context import indexing, starting
from rejoinder.store.root import Root
from support.commands import rejoinder as run
from support.commands import stages
from support.releases import QUESTIONS, TINY, TRAINED, output_of

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def root(release, tmp_path):
    return shutil.copytree(release / "root", tmp_path / "root")


def differences(old, new, where=""):
    """Each place where `new` lacks or changes what `old` had. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from differences(old[key], new[key], f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}/{at}")
    elif new != (pytest.approx(old, abs=1e-3, rel=0) if isinstance(old, float) else old):
        yield f"{where} was {old!r}, and is {new!r}"


def test_there_is_a_release_to_try_and_each_is_small():
    assert ARCHIVES
    assert max(path.stat().st_size for path in ARCHIVES) < 1_500_000


def test_what_is_lost_or_changed_is_a_difference_and_what_is_added_is_not():
    old = {"a": [1, 2.0], "b": None, "c": [1]}
    assert not list(differences(old, old | {"d": 1}))
    assert list(differences(old, {"a": [1, 2.1], "c": []})) == [
        "/a/1 was 2.0, and is 2.1",
        "/b is gone",
        "/c was [1], and is []",
    ]


@pytest.mark.parametrize("ask", QUESTIONS, ids=lambda ask: ask.__name__)
def test_it_gives_what_it_gave(release, root, ask):
    then = json.loads((release / "answers.json").read_text())[ask.__name__]
    assert then
    assert list(differences(then, ask(root))) == []


def test_its_settings_file_means_what_it_meant(release):
    file = release / "settings.toml"
    loaded = json.loads(json.dumps(asdict(load_settings("smoke", file))))
    assert list(differences(tomllib.loads(file.read_text()), loaded)) == []


def test_the_python_api_exports_its_names():
    names = {"Passage", "Replier", "Reply", "Sentence", "Turn", "UserError"}
    assert names <= {*rejoinder.reply.__all__} & {*vars(rejoinder.reply)}


def content(result):
    """A table's rows, however its files divide them, and the bytes of every other file."""
    files = [path for path in sorted(result.data.rglob("[!._]*")) if path.is_file()]
    parts = [pq.ParquetFile(path).read() for path in files if path.suffix == ".parquet"]
    rows = sorted(repr(row) for part in parts for row in part.to_pylist())
    return rows, [path.read_bytes() for path in files if path.suffix != ".parquet"]


def needlessly_redone(root, *commands):
    """The stages that the commands made again, from the same inputs and with the same content."""
    store = Root(root)
    before = {name: result for name in stages(root) if (result := store.current(name))}
    for command in commands:
        output_of(*command, "--root", root)
    return [
        name
        for name, old in before.items()
        if (new := store.current(name)).finished != old.finished
        and old.upstream.items() <= new.upstream.items()
        and content(new) == content(old)
    ]


def test_a_spark_stage_is_made_again_only_if_it_comes_out_otherwise(root, spark):
    assert needlessly_redone(root, ["prepare", *TINY]) == []


def test_no_model_is_trained_again(root):
    stored = [*(f"models/{name}" for name in TRAINED), "relevance/easy"]
    before = [Root(root).current(name) for name in stored]
    for command in (*(["train", name] for name in TRAINED), ["relevance"]):
        output_of(*command, "--root", root)
    assert None not in before
    assert [Root(root).current(name) for name in stored] == before


def test_replies_and_scores_are_made_again_only_if_they_come_out_otherwise(root):
    assert needlessly_redone(root, ["generate"], ["evaluate"]) == []


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["generate", TRAINED[0], "--set=model.copy_plan=true"], "has model.copy_plan=False"),
        (["evaluate", "--set=search.restore_case=true"], "has search.restore_case=False"),
    ],
)
def test_a_switch_that_it_lacks_is_named_as_off(root, command, said):
    assert said in run(*command, "--root", root).err


def test_its_root_keeps_the_default_preset_that_it_began_with(root, tmp_path):
    saved = root / "settings.json"
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"demo": False}))
    for place, ways in ((root, (False, "thesis")), (tmp_path / "new", (True, "learned"))):
        for _ in range(2):
            context = indexing(str(place), None, [])
            context.save_settings()
            settings = starting(str(place), "default", None, [], Inputs(["threads"])).settings
            assert (settings.model.copy_plan, settings.examples.styles) == ways
            assert context.settings.model.copy_plan == ways[0]
