"""Talking to Elasticsearch or OpenSearch: TLS, credentials, and bounded retries."""

import json
import os
import random
import ssl
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import urllib3

from rejoinder.config.data_settings import ServiceSettings
from rejoinder.config.files import read_text
from rejoinder.errors import UserError

Json = dict[str, Any]  # a request or an answer, in the server's own shapes

# Credentials come from the environment alone, so that no stored setting holds one.
USER, PASSWORD, API_KEY = (f"REJOINDER_SEARCH_{name}" for name in ("USER", "PASSWORD", "API_KEY"))
BUSY = frozenset({429, 500, 502, 503, 504})  # a node that is shutting down answers 500
CONNECT_SECONDS = 3
LONGEST_WAIT_SECONDS = 8


@dataclass(frozen=True)
class SearchServer:
    url: str
    authority: str  # a private certificate authority, as PEM text; "" trusts the system's
    patience: float  # for how many seconds a busy or absent server is tried again

    def call(self, method: str, path: str, body: Json | None = None, timeout: float = 120) -> Json:
        """One request. A 404 is an answer like any other, with its `status`."""
        data = json.dumps(body) if body else None
        for _ in self._attempts():
            answer = self._send(method, path, data, "application/json", timeout)
            if not _is_busy(answer):
                return answer
        raise self._gave_up(answer)

    def each(self, path: str, items: Sequence[tuple[Json, Json]]) -> list[Json]:
        """`_bulk` or `_msearch`, which answer 200 even when items fail.

        Returns each item's own answer. Those that met a busy server or shard are sent again.
        """
        answers: dict[int, Json] = {}
        waiting = list(range(len(items)))
        for _ in self._attempts():
            data = "".join(json.dumps(line) + "\n" for at in waiting for line in items[at])
            whole = self._send("POST", path, data, "application/x-ndjson", 120)
            answers.update(zip(waiting, _item_answers(whole, len(waiting)), strict=True))
            waiting = [at for at in waiting if _is_busy(answers[at])]
            for answer in answers.values():
                if "error" in answer and not _is_busy(answer):
                    raise self._refused(answer)
            if not waiting:
                return [answers[at] for at in range(len(items))]
        raise self._gave_up(answers[waiting[0]])

    def _attempts(self) -> Iterator[None]:
        deadline, wait = time.monotonic() + self.patience, 0.25
        yield
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, random.uniform(wait / 2, wait)))
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
            yield

    def _send(self, method: str, path: str, data: str | None, kind: str, timeout: float) -> Json:
        try:
            response = _pool(self.authority).request(
                method,
                f"{self.url}/{path}",
                body=data,
                headers={"Content-Type": kind, **authorization()},
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout),
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UserError(
                    f"The certificate of {self.url} is not trusted ({error}). "
                    "Name its authority's file in services.search_ca."
                ) from error
            return {"status": 503, "error": f"no answer ({error.__cause__ or error})"}
        if response.status in (401, 403):
            raise UserError(
                f"The search server at {self.url} refused the credentials "
                f"(HTTP {response.status}). Check {USER} and {PASSWORD}, or {API_KEY}."
            )
        if response.status in BUSY:
            return {
                "status": response.status,
                "error": f"HTTP {response.status} {response.data[:200].decode(errors='replace')}",
            }
        try:
            answer: Json = {**response.json()}
        except (ValueError, TypeError):
            raise UserError(f"{self.url} is no search server. Check services.search_url.") from None
        if response.status >= 400 and response.status != 404:
            raise self._refused(answer)
        return answer

    def _refused(self, answer: Json) -> UserError:
        return UserError(f"The search server at {self.url} refused a request: {_reason(answer)}.")

    def _gave_up(self, answer: Json) -> ConnectionError:
        return ConnectionError(f"The search server at {self.url}: {_reason(answer)}")


def search_server(settings: ServiceSettings) -> SearchServer:
    if not settings.search_url:
        raise UserError("index.engine names a server, so services.search_url is needed.")
    authority = read_text(Path(settings.search_ca).expanduser()) if settings.search_ca else ""
    try:
        _pool(authority)
    except (ssl.SSLError, TypeError) as error:
        raise UserError(f"{settings.search_ca} holds no PEM certificate.") from error
    return SearchServer(settings.search_url.rstrip("/"), authority, settings.retry_seconds)


def authorization() -> dict[str, str]:
    if key := os.environ.get(API_KEY, "").strip():
        return {"authorization": f"ApiKey {key}"}
    if user := os.environ.get(USER):
        both = f"{user}:{os.environ.get(PASSWORD, '')}"
        return urllib3.make_headers(basic_auth=both, basic_auth_encoding="utf-8")
    return {}


@cache
def _pool(authority: str) -> urllib3.PoolManager:
    return urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=authority or None))


def _item_answers(whole: Json, count: int) -> list[Json]:
    if "items" in whole:
        return [answer for item in whole["items"] for answer in item.values()]
    return list(whole["responses"]) if "responses" in whole else [whole] * count


def _is_busy(answer: Json) -> bool:
    """A search that some shard missed has hits, but may lack the best."""
    searched = "hits" in answer or "count" in answer
    partial = searched and answer["_shards"]["successful"] < answer["_shards"]["total"]
    lost = "error" in answer and "search_context_missing" in str(answer["error"])
    return answer.get("status") in BUSY or partial or lost or answer.get("timed_out", False)


def _reason(answer: Json) -> str:
    error = answer.get("error", "some shards did not answer")
    return f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error)
