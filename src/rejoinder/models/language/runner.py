"""The process that runs a quantised language model, one token at a time."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from multiprocessing.connection import Connection
from operator import eq
from pathlib import Path
from typing import Any

from rejoinder.models.language import Message, as_plain_text
from rejoinder.models.pretrained.copies import session_threads, silence_telemetry

MAX_TOKENS = 2048  # of a chat. Memory for as many is taken at the start


class Runner:
    """It keeps what it has read, so a chat costs only what the one before it lacked."""

    def __init__(self, folder: Path) -> None:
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
        self._written: list[int] = []

    def read(self, chat: Sequence[Message], max_tokens: int, goes_on: bool) -> bool:
        """False if the chat leaves no room for the answer."""
        messages = json.dumps(as_plain_text(chat, self._controls))
        prompt = self._template.apply_chat_template(messages, add_generation_prompt=True)
        tokens = self._tokenizer.encode(prompt, add_special_tokens=False).ids
        if len(tokens) + max_tokens > MAX_TOKENS:
            return False
        known = self._generator.get_sequence(0).tolist() if goes_on else []
        # The last token that it wrote has not been read, and the prompt's last must be read now.
        kept = sum(takewhile(bool, map(eq, known[:-1], tokens[:-1])))
        self._generator.rewind_to(kept)
        self._generator.append_tokens(tokens[kept:])
        self._written = []
        return True

    def write(self) -> str | None:
        """The answer with one more token, or None if it has ended."""
        self._generator.generate_next_token()
        if self._generator.is_done():
            return None
        self._written += self._generator.get_next_tokens().tolist()
        return str(self._tokenizer.decode(self._written))


if __name__ == "__main__":
    runner, pipe = Runner(Path(sys.argv[1])), Connection(int(sys.argv[2]))
    with suppress(EOFError, ConnectionError):
        while True:
            number, method, arguments = pipe.recv()
            pipe.send((number, getattr(runner, method)(*arguments)))
