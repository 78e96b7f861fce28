"""Queries and phrases from a debate's last turns, as the thesis's chapter 9 proposes."""

from dataclasses import replace
from typing import Any

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.corpus.examples import build_bank
from rejoinder.records import Debate
from rejoinder.store.schemas import NO_PASSAGE


def turn_settings(settings: Settings) -> dict[str, Any]:
    """For a fingerprint, where they count only once they are in use."""
    return flatten(settings, "turns") if settings.turns.last else {}


def query_text(debate: Debate, settings: Settings) -> str:
    return "\n".join([debate.opinion, *_last_turns(debate, settings)])


def turn_phrases(debate: Debate, settings: Settings) -> list[str]:
    """Taken as a bank's are from passages, but always by the embedded tagger."""
    if not (texts := _last_turns(debate, settings)) or not settings.turns.phrases:
        return []
    from rejoinder.corpus.phrases import text_phrases  # the tagger takes a second to load

    turns = [(NO_PASSAGE, text_phrases(text, settings.phrases)) for text in texts]
    bank = build_bank(turns, replace(settings.examples, bank_size=settings.turns.phrases))
    return [phrase["tokens"] for phrase in bank]


def _last_turns(debate: Debate, settings: Settings) -> list[str]:
    """Newest first."""
    return [turn.text for turn in debate.history[::-1][: settings.turns.last]]
