import os
import shutil
import tarfile
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DO_NOT_TRACK"] = "true"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "true"
# Downloaded models outlive the tests' own cache.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# No JVM here lives long enough to repay its optimising compiler.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
os.environ["ES_JAVA_OPTS"] = "-XX:TieredStopAtLevel=1"
os.environ["OPENSEARCH_JAVA_OPTS"] = "-XX:TieredStopAtLevel=1"

import pytest
from filelock import FileLock
from hypothesis import settings as hypothesis_settings

from rejoinder.config.load import load_settings
from rejoinder.reply import Replier, index
from rejoinder.spark_jobs.session import spark_session
from support.commands import rejoinder
from support.debates import write_lines
from support.replies import LANES, documents_root

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Arranges the tests for `--dist loadgroup`, under which a free worker takes the next group.

    A file is a group, so that its fixtures are made once. The cluster's files share their servers,
    so they are one. The longest groups go first, or one worker would end long after the other.
    """
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        group = "cluster" if item.get_closest_marker("cluster") else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    longest = ("cluster", "distributed")
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in longest])


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(folder := tmp_path_factory.mktemp("cache"))
    # Quantising takes long, so the copies outlive it too. They are apart from the user's own.
    (copies := Path(os.environ["HF_HOME"]).with_name("rejoinder-tests")).mkdir(
        parents=True, exist_ok=True
    )
    (folder / "rejoinder").mkdir()
    (folder / "rejoinder/quantised").symlink_to(copies)
    return folder


@pytest.fixture(scope="session")
def settings():
    return load_settings("smoke")


@pytest.fixture(scope="session")
def spark():
    session = spark_session(load_settings("smoke", assignments=["spark.cores=2"]).spark)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def real_data():
    """The public corpora that docs/results.md names, which are not part of the project."""
    default = Path(__file__).parents[2] / "shared/data"
    folder = Path(os.environ.get("REJOINDER_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public corpora are absent; REJOINDER_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def demo_root(spark, tmp_path_factory):
    """A whole run on the demo data. Tests that would change it take `root_copy`.

    Of several workers, the first to need it runs it, and the others take a copy.
    """
    root = tmp_path_factory.mktemp("demo") / "a root 10:00 [1]"
    own = tmp_path_factory.getbasetemp()
    finished = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "finished-demo"
    with FileLock(f"{finished}.lock"):
        if finished.exists():
            shutil.copytree(finished, root.parent, dirs_exist_ok=True)
        else:
            done = rejoinder("run", "--root", root)
            assert done.status == 0, done.err
            (root.parent / "stdout.txt").write_text(done.out)
            shutil.copytree(root.parent, finished)
    return root


@pytest.fixture
def root_copy(demo_root, tmp_path):
    return shutil.copytree(demo_root, tmp_path / "root")


@pytest.fixture
def small_root(tmp_path):
    """The demo with networks of width 4, as the first release left it. It needs no Spark."""
    with tarfile.open(Path(__file__).parent / "releases/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path / "release", filter="data")
    return (tmp_path / "release/root").rename(tmp_path / "rejoinder-out")


@pytest.fixture(scope="session")
def own_root(spark, tmp_path_factory):
    """An index of a few documents, with no debates and no model."""
    return documents_root(tmp_path_factory.mktemp("own"))


@pytest.fixture(scope="session")
def lanes_root(tmp_path_factory):
    """An index of documents that argue both ways on one subject."""
    folder = tmp_path_factory.mktemp("lanes")
    rows = [{"url": url, "title": "Bike lanes", "text": text} for url, text in LANES.items()]
    index([write_lines(folder / "news.jsonl", rows)], folder / "root")
    return folder / "root"


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    from support.realisers import tiny_realiser

    return tiny_realiser(tmp_path_factory.mktemp("t5"), "t5")


@pytest.fixture(scope="session")
def replier(demo_root):
    return Replier(demo_root)
