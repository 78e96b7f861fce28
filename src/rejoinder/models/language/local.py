"""A language model in 4 bits on a CPU, run by ONNX Runtime."""

import subprocess
import sys
import weakref
from collections.abc import Sequence
from functools import partial
from itertools import count
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rejoinder.errors import UserError
from rejoinder.models.language import IsDone, Message
from rejoinder.models.language.runner import MAX_TOKENS
from rejoinder.models.pretrained import UnavailableError
from rejoinder.models.pretrained.copies import (
    copy_path,
    make_once,
    silence_telemetry,
)
from rejoinder.models.pretrained.hub import folder_digests, model_folder, pinned, refetch_advice

VERSION = 1  # of the conversion
RUNNER = "rejoinder.models.language.runner"
_PYTHON = (sys.executable, "-P", "-m")  # which imports nothing from the working folder


def quantised_path(name: str) -> Path:
    return copy_path("language", VERSION, pinned(name), folder_digests(name))


def quantise(setting: str, name: str) -> Path:
    """Fetches the model and makes its copy, unless that is there."""
    make_once(folder := quantised_path(name), partial(_convert, setting, name))
    return folder


class QuantisedModel:
    """The runtime holds Python's lock while it works, which would stall every other thread.

    So it runs in a process of its own, which ends when this object or this process does.
    """

    def __init__(self, setting: str, name: str) -> None:
        self._folder, self._numbers, self._goes_on = quantise(setting, name), count(), False
        self._pipe, self._process = self._start()

    def _start(self) -> "tuple[Connection, subprocess.Popen[bytes]]":
        ours, theirs = Pipe()
        command = [*_PYTHON, RUNNER, str(self._folder), str(theirs.fileno())]
        with theirs:  # in a new session, so that Ctrl-C is left to this process
            process = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True)
        weakref.finalize(self, _end, process)
        return ours, process

    def answer(self, chat: Sequence[Message], max_tokens: int, is_done: IsDone) -> str:
        goes_on, self._goes_on = self._goes_on, True
        if not self._call("read", list(chat), max_tokens, goes_on):
            raise UserError(f"The writer's prompt is past its limit of {MAX_TOKENS:,} tokens.")
        text = ""
        for _ in range(max_tokens):
            if is_done(text) or (longer := self._call("write")) is None:
                break
            text = longer
        return text

    def forget(self) -> None:
        """Rounding depends on how tokens were batched, and so on what was kept."""
        self._goes_on = False
        if self._process.poll() is not None:  # so that a server outlives one lack of memory
            self._pipe, self._process = self._start()

    def _call(self, method: str, *arguments: object) -> Any:
        """The answer to a call that was interrupted is passed over."""
        try:
            self._pipe.send((number := next(self._numbers), method, arguments))
            while (answer := self._pipe.recv())[0] != number:
                pass
        except (EOFError, ConnectionError) as error:
            _end(self._process)
            raise OSError("The language model's process ended. Did memory run out?") from error
        return answer[1]


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()


def _convert(setting: str, name: str, target: Path) -> None:
    """In a process of its own, which gives back the memory of the weights in full precision."""
    silence_telemetry()
    with TemporaryDirectory(dir=target.parent) as scratch:
        places = ["-i", model_folder(setting, name), "-o", target, "-c", scratch]
        options = ["--extra_options", "hf_token=false", "prune_lm_head=true"]
        builder = [*_PYTHON, "onnxruntime_genai.models.builder"]
        done = subprocess.run(
            [*builder, "-p", "int4", "-e", "cpu", *map(str, places), *options],
            capture_output=True,
            text=True,
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] if done.returncode > 0 else "Out of memory?"
        raise UnavailableError(
            f"{setting}: cannot quantise '{name}'. {cause} With writer.quantised=false it runs "
            f"as it is.{refetch_advice(name)}"
        )
