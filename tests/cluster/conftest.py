"""Real servers started by the code of infra/stack, on loopback or on a private network."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from programs import is_installed
from rejoinder.store.s3 import ENDPOINT_VARIABLE
from stack import ENGINES, SPARK, Stack
from support.hosts import HUB, address, private_network, refusal


class SpreadStack(Stack):
    """Each worker is on a host of its own, and the other servers are at the network's hub."""

    def __init__(self, folder, workers):
        super().__init__(folder)
        self.workers = {host.name: host for host in workers}
        hosts = {name: address(name) if name in self.workers else HUB for name in self.layout.ports}
        self.layout = replace(self.layout, hosts=hosts)

    def server(self, name):
        plain, host = super().server(name), self.workers.get(name)
        if not host:
            return plain
        variables = (f"{key}={value}" for key, value in plain.environment.items())
        return replace(plain, command=host.command(*variables, *plain.command))


@contextmanager
def servers_folder():
    if not all(map(is_installed, ("minio", *ENGINES))):
        pytest.skip("the servers are absent; `infra/stack install` fetches them")
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)  # pytest's own are closed to the user that a search server runs as
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@pytest.fixture(scope="package")
def stack():
    with servers_folder() as folder, pytest.MonkeyPatch.context() as patch:
        started = Stack(folder)
        for engine in ENGINES:
            (folder / f"{engine}.toml").write_text(started.settings(engine))
        for name, value in started.environment.items():
            patch.setenv(name, value)
        patch.setenv(ENDPOINT_VARIABLE, started.layout.url("minio"))
        try:
            started.start("minio", "elasticsearch", "mlflow", "master")
            yield started
        finally:
            started.stop()


@pytest.fixture(scope="package")
def config(stack):
    return ["--config", stack.folder / "elasticsearch.toml"]


@pytest.fixture(scope="package")
def network():
    if reason := refusal():
        pytest.skip(f"separate hosts need network and mount namespaces: {reason}")
    with servers_folder() as folder, private_network(folder) as made:
        yield made


@pytest.fixture(scope="package")
def spread(network):
    """Only MinIO is started. The servers end with the network."""
    made = SpreadStack(network.folder / "stack", [network.host(name) for name in SPARK[1:]])
    variables = made.environment | {ENDPOINT_VARIABLE: made.layout.url("minio")}
    network.call(lambda: os.environ.update(variables))
    network.call(made.start, "minio")
    return made
