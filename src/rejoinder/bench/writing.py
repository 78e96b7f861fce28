"""The writer's speed: tokens a second on each runtime, and seconds for a reply."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import psutil

from rejoinder.config.setting_types import Url
from rejoinder.config.settings import WriterSettings
from rejoinder.models.language import Message
from rejoinder.models.language.opening import SETTING, open_language_model
from rejoinder.models.pretrained.hub import model_folder
from rejoinder.reply import Replier

TOKENS = 48

_REQUEST = "Go on with this list for a page: " + "apples, pears, plums, figs, dates, limes, " * 12


def runtimes(settings: WriterSettings, device: str) -> dict[str, dict[str, float]]:
    """Reading is timed up to the first token, and writing from there on."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_folder(SETTING, settings.model) / "tokenizer.json"))
    length = len(tokenizer.encode(_REQUEST))
    return {
        name: _speeds(replace(settings, quantised=quantised, server=Url("")), device, length)
        for name, quantised in (("quantised", True), ("transformers", False))
    }


def replies(replier: Replier, opinions: Sequence[str]) -> dict[str, float]:
    """An untimed reply opens the models first."""
    replier.reply(opinions[0], system="writer")
    firsts, wholes, own = [], [], psutil.Process()
    for opinion in opinions:
        started = time.perf_counter()
        times = [time.perf_counter() - started for _ in replier.stream(opinion, system="writer")]
        firsts.append(times[0])
        wholes.append(times[-1])
    return {
        "first_sentence_s": median(firsts),
        "whole_s": median(wholes),
        "slowest_s": max(wholes),
        "memory_gb": sum(one.memory_info().rss for one in (own, *own.children())) / 1e9,
    }


def _speeds(settings: WriterSettings, device: str, length: int) -> dict[str, float]:
    model, chat = open_language_model(settings, device), [Message(role="user", content=_REQUEST)]
    model.answer(chat, 2, lambda _: False)
    model.forget()
    times = [time.perf_counter()]

    def note(text: str) -> bool:
        times.extend([time.perf_counter()] if text else [])
        return False

    model.answer(chat, TOKENS, note)
    return {
        "reads_tokens_per_s": length / (times[1] - times[0]),
        "writes_tokens_per_s": (len(times) - 2) / (times[-1] - times[1]),
    }
