"""An MLflow server that asks for a password, and keeps its artifacts in MinIO."""

import json

import mlflow
import pytest

from programs import is_installed
from rejoinder.store.paths import files_under
from rejoinder.store.s3 import ENDPOINT_VARIABLE, S3Path
from stack import Stack
from support.commands import rejoinder
from support.releases import OPINION

pytestmark = pytest.mark.cluster


@pytest.fixture
def servers(tmp_path):
    if not is_installed("minio"):
        pytest.skip("MinIO is absent; `infra/stack install` fetches it")
    stack = Stack(tmp_path / "stack")
    try:
        stack.start("minio", "locked-mlflow")
        yield stack
    finally:
        stack.stop()


def test_a_sweep_and_its_models_reach_it_only_with_the_password(servers, small_root, monkeypatch):
    url = servers.layout.url("locked-mlflow")
    options = ["--root", small_root, f"--set=services.mlflow_url={url}"]
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "admin")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "not-the-secret")
    refused = rejoinder("compare", *options)
    assert (refused.status, "MLFLOW_TRACKING_PASSWORD" in refused.err) == (2, True)
    assert "not-the-secret" not in refused.err

    password = servers.layout.secrets["REJOINDER_SEARCH_PASSWORD"]
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", password)
    done = rejoinder("sweep", "multi", "--seeds=2", "--set=train.max_steps=2", *options)
    assert (done.status, "Not logged" in done.err) == (0, False), done.err
    assert f"{url}/#/experiments/" in done.out
    report = json.loads(rejoinder("compare", "--format=json", *options).out)
    first, _ = report["runs"]["multi"]["seeds"]
    assert report["intervals"]["multi"]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
    uri = mlflow.get_run(first["run_id"]).data.tags["model_uri"]
    version = mlflow.register_model(uri, "planner").version
    (reply,) = mlflow.pyfunc.load_model(f"models:/planner/{version}").predict([OPINION])
    assert reply["system"] == "multi"

    for name, value in servers.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv(ENDPOINT_VARIABLE, servers.layout.url("minio"))
    stored = [name.rpartition("/")[2] for name in files_under(S3Path("rejoinder/mlflow"))]
    assert (stored.count("scorecard.json"), stored.count("weights.safetensors")) == (2, 2)
