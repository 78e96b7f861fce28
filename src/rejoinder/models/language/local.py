"""A language model in 4 bits on a CPU, run by ONNX Runtime."""

import json
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rejoinder.errors import UserError
from rejoinder.models.language import IsDone, Message, as_plain_text
from rejoinder.models.pretrained import UnavailableError
from rejoinder.models.pretrained.copies import (
    copy_path,
    make_once,
    session_threads,
    silence_telemetry,
)
from rejoinder.models.pretrained.hub import folder_digests, model_folder, pinned

VERSION = 1  # of the conversion
MAX_TOKENS = 2048  # of a chat. Memory for as many is taken at the start


def quantised_path(name: str) -> Path:
    return copy_path("language", VERSION, pinned(name), folder_digests(name))


def quantise(setting: str, name: str) -> Path:
    """Fetches the model and makes its copy, unless that is there."""
    make_once(folder := quantised_path(name), partial(_convert, setting, name))
    return folder


class QuantisedModel:
    """It keeps what it has read, so a chat that goes on costs only its new messages."""

    def __init__(self, setting: str, name: str) -> None:
        folder = quantise(setting, name)
        silence_telemetry()
        import onnxruntime_genai as genai
        from tokenizers import Tokenizer

        config = genai.Config(str(folder))
        options = {"session_options": {"intra_op_num_threads": session_threads()}}
        config.overlay(json.dumps({"model": {"decoder": options}}))
        self._model = genai.Model(config)
        self._template = genai.Tokenizer(self._model)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._controls = [t.content for t in self._tokenizer.get_added_tokens_decoder().values()]
        search = genai.GeneratorParams(self._model)
        search.set_search_options(do_sample=False, max_length=MAX_TOKENS)
        self._generator: Any = genai.Generator(self._model, search)

    def answer(self, chat: Sequence[Message], max_tokens: int, is_done: IsDone) -> str:
        messages = json.dumps(as_plain_text(chat, self._controls))
        prompt = self._template.apply_chat_template(messages, add_generation_prompt=True)
        tokens = self._tokenizer.encode(prompt, add_special_tokens=False).ids
        if len(tokens) + max_tokens > MAX_TOKENS:
            raise UserError(f"The writer's prompt is past its limit of {MAX_TOKENS:,} tokens.")
        # Rounding depends on how tokens were batched, so a new chat builds on no earlier one.
        goes_on = any(message["role"] == "assistant" for message in chat)
        self._read(tokens, goes_on)
        written: list[int] = []
        text = ""
        while len(written) < max_tokens and not is_done(text):
            self._generator.generate_next_token()
            if self._generator.is_done():
                break
            written += self._generator.get_next_tokens().tolist()
            text = self._tokenizer.decode(written)
        return text

    def _read(self, tokens: list[int], goes_on: bool) -> None:
        known = self._generator.get_sequence(0).tolist() if goes_on else []
        # The last token that it wrote has not been read, and the prompt's last must be read now.
        kept = sum(takewhile(bool, map(eq, known[:-1], tokens[:-1])))
        self._generator.rewind_to(kept)
        self._generator.append_tokens(tokens[kept:])


def _convert(setting: str, name: str, target: Path) -> None:
    """In a process of its own, which gives back the memory of the weights in full precision."""
    silence_telemetry()
    with TemporaryDirectory(dir=target.parent) as scratch:
        places = ["-i", model_folder(setting, name), "-o", target, "-c", scratch]
        options = ["--extra_options", "hf_token=false", "prune_lm_head=true"]
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
        done = subprocess.run(
            [*builder, "-p", "int4", "-e", "cpu", *map(str, places), *options],
            capture_output=True,
            text=True,
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] if done.returncode > 0 else "Out of memory?"
        raise UnavailableError(
            f"{setting}: cannot quantise '{name}'. {cause} With writer.quantised=false it runs "
            "as it is."
        )
