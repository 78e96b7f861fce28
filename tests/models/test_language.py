"""A small real model on each runtime, and behind a real server."""

import json
import socket
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
import requests
from urllib3.util import Retry

from rejoinder.config.load import load_settings
from rejoinder.errors import UserError
from rejoinder.models.language.opening import is_at_hand, open_language_model
from rejoinder.models.pretrained.hub import model_folder
from support.commands import rejoinder
from support.writers import SMALL_MODEL, SMALL_WRITER

pytestmark = pytest.mark.hub

SETTINGS = load_settings(assignments=SMALL_WRITER).writer
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


def never(_):
    return False


@pytest.fixture(scope="module")
def served():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = str(model_folder("writer.model", SMALL_MODEL))
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder]
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            patient = requests.Session()
            waits = Retry(total=300, backoff_factor=0.1, backoff_max=1)
            patient.mount("http://", requests.adapters.HTTPAdapter(max_retries=waits))
            patient.get(f"http://127.0.0.1:{port}/health")
            yield replace(SETTINGS, model=folder, server=f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()


@pytest.mark.parametrize("quantised", [True, False])
def test_a_local_model_answers_stops_when_told_and_follows_a_chat(quantised):
    settings = replace(SETTINGS, quantised=quantised)
    model = open_language_model(settings, "cpu")
    assert is_at_hand(settings, "cpu")
    assert not is_at_hand(replace(settings, model="nobody/nothing"), "cpu")
    answer = model.answer(QUESTION, 12, never)
    assert "Paris" in answer
    assert model.answer(QUESTION, 12, bool) == answer.split()[0]
    for country, capital in (("Italy", "Rome"), ("Japan", "Tokyo")):
        chat = [*QUESTION, {"role": "assistant", "content": answer}]
        chat.append({"role": "user", "content": f"What is the capital of {country}?"})
        assert capital in model.answer(chat, 12, never)
    model.forget()
    assert model.answer(QUESTION, 12, never) == answer


def test_the_quantised_model_has_a_process_of_its_own_which_it_starts_again():
    others = set(psutil.Process().children())
    model = open_language_model(SETTINGS, "cpu")
    with pytest.raises(UserError, match="limit of 2,048 tokens"):
        model.answer([{"role": "user", "content": "long " * 3000}], 1, never)
    (own,) = set(psutil.Process().children()) - others
    own.kill()
    with pytest.raises(OSError, match="process ended"):
        model.answer(QUESTION, 1, never)
    model.forget()
    assert "Paris" in model.answer(QUESTION, 12, never)


def test_a_named_server_makes_the_writer_the_default(served, lanes_root):
    assert "Paris" in open_language_model(served, "cpu").answer(QUESTION, 12, never)
    chosen = [f"writer.model={served.model}", f"writer.server={served.server}", "writer.points=1"]
    options = [f"--set={setting}" for setting in (*SMALL_WRITER, *chosen)]
    options.append("--plan=Bike lanes do not make streets safer")  # so small a model takes no side
    opinion = "Bike lanes make streets safer"
    done = rejoinder("reply", opinion, "--root", lanes_root, *options, "--json")
    reply = json.loads(done.out)
    assert reply["system"] == "writer"
    assert [source["url"] for source in reply["evidence"]] == ["https://news.example.org/doubts"]


def test_a_wrong_path_names_the_settings_to_check(served):
    model = open_language_model(replace(served, server=served.server + "/nothing"), "cpu")
    with pytest.raises(UserError, match=r"Check writer\.server"):
        model.answer(QUESTION, 1, never)


def test_a_silent_server_gets_the_key_and_a_bounded_number_of_tries(monkeypatch):
    monkeypatch.setenv("OWN_KEY", "sesame")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        settings = replace(SETTINGS, server=server, key_variable="OWN_KEY", timeout=0.2, retries=1)
        with pytest.raises(ConnectionError, match="no answer in 2 tries"):
            open_language_model(settings, "cpu").answer(QUESTION, 1, never)
        silent.setblocking(False)
        for _ in range(2):
            with silent.accept()[0] as request:
                assert b"Bearer sesame" in request.recv(4096)
        with pytest.raises(BlockingIOError):
            silent.accept()
