"""A language model behind a server that speaks OpenAI's chat protocol."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai

from rejoinder.config.settings import WriterSettings
from rejoinder.errors import UserError
from rejoinder.models.language import IsDone, Message, as_plain_text

# A server's own are unknown, but those of the usual chat templates start with one of these.
_CONTROL_OPENINGS = ("<|", "</s>", "<s>", "[INST]", "[/INST]", "<start_of_turn>", "<end_of_turn>")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class ServedModel:
    def __init__(self, settings: WriterSettings) -> None:
        self._settings, host = settings, urlsplit(settings.server).hostname
        self._client = openai.OpenAI(
            base_url=settings.server,
            api_key=os.environ.get(settings.key_variable) or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
            # A proxy in the environment must not carry off what is meant for this machine.
            http_client=openai.DefaultHttpxClient(trust_env=host not in _LOOPBACK),
        )

    def answer(self, chat: Sequence[Message], max_tokens: int, is_done: IsDone) -> str:
        own = self._settings
        messages: Any = as_plain_text(chat, _CONTROL_OPENINGS)
        try:
            made = self._client.chat.completions.create(
                model=own.model, messages=messages, max_tokens=max_tokens, temperature=0
            )
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            # The server's own message may repeat a part of the key.
            raise UserError(f"{own.server} refused the key in ${own.key_variable}.") from None
        except (openai.NotFoundError, openai.BadRequestError) as error:
            raise UserError(
                f"{own.server} refused the request. Check writer.server and writer.model "
                f"('{own.model}'). {error.message}"
            ) from error
        except openai.APIError as error:
            raise ConnectionError(
                f"{own.server} gave no answer in {own.retries + 1} tries. {error.message}"
            ) from error
        if not getattr(made, "choices", None):
            raise UserError(f"{own.server} is no chat server. Its URL usually ends in /v1.")
        return made.choices[0].message.content or ""

    def forget(self) -> None:
        """It keeps nothing between answers."""
