import os
from threading import Thread
from types import SimpleNamespace

import pytest

from support.commands import rejoinder
from support.mirror import Mirror


@pytest.fixture
def mirror(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Mirror() as server:
        Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the command would have slept."""
    seconds = []
    monkeypatch.setattr("rejoinder.cli.download.time", SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def download(mirror, waits, data):
    """The command, always with the mirror."""
    fixed = ("download", "--mirror", mirror.url, "--to", data, "--pause", 0)
    return lambda *arguments: rejoinder(*fixed, *arguments)
