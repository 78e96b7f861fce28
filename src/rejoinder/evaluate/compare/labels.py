"""How runs are told apart: by the settings in which they differ."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from rejoinder.config.switches import COMMON_SWITCHES_OFF, with_network_switches
from rejoinder.evaluate.compare.scorecard import Scorecard

SHORT_ID = 8
_NAMED_SETTINGS = 4
_LONGEST_VALUE = 24  # characters


def differing(runs: Iterable[Mapping[str, Any]]) -> list[str]:
    """The settings that have several values, among the runs that record them."""
    values: dict[str, set[str]] = {}
    for settings in runs:
        for key, value in choices(settings).items():
            values.setdefault(key, set()).add(json.dumps(value))
    return [key for key, seen in values.items() if len(seen) > 1]


def choices(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without what a stage records of the system itself, or of the model that it started from."""
    chosen = COMMON_SWITCHES_OFF | with_network_switches(settings)
    return {k: v for k, v in chosen.items() if not k.startswith(("system.", "pretraining.model"))}


def assignments(settings: Mapping[str, Any], keys: Iterable[str]) -> list[str]:
    """As they would be typed after --set."""
    chosen = choices(settings)
    texts = {key: json.dumps(chosen[key], ensure_ascii=False) for key in keys if key in chosen}
    return [f"{key}={text}".replace('"', "") for key, text in texts.items()]


def marked(name: str, settings: Mapping[str, Any], keys: Iterable[str], *more: str) -> str:
    """A run's name with a few of its settings, as in `multi [search.beam=1]`."""
    marks = list(map(_shortened, assignments(settings, keys)))
    if len(marks) > _NAMED_SETTINGS:
        marks[_NAMED_SETTINGS - 1 :] = [f"{len(marks) - _NAMED_SETTINGS + 1} more"]
    return f"{name} [{', '.join([*marks, *more])}]" if marks or more else name


def _shortened(assignment: str) -> str:
    """A long value is mostly a path, whose end says the most."""
    key, _, value = assignment.partition("=")
    return f"{key}=...{value[-_LONGEST_VALUE:]}" if len(value) > _LONGEST_VALUE + 3 else assignment


def labelled(cards: Sequence[Scorecard]) -> dict[str, Scorecard]:
    """By name. Namesakes are told apart by their settings, and then by their roots or ids."""
    labels = {card.run_id: card.name for card in cards}
    for name in {card.name for card in cards}:
        namesakes = [card for card in cards if card.name == name]
        keys = differing(card.settings for card in namesakes)
        for extra in (
            lambda _: [],
            lambda card: [PurePath(card.root).name],
            lambda card: [card.run_id[:SHORT_ID]],
        ):
            own = {c.run_id: marked(name, c.settings, keys, *extra(c)) for c in namesakes}
            if len(set(own.values())) == len(own):
                break
        labels |= own
    return {labels[card.run_id]: card for card in cards}


def shown_label(key: str, card: Scorecard, cards: Iterable[Scorecard]) -> str:
    """A run that has no namesake still shows the settings that were changed for it alone."""
    if key in (card.system, card.name):
        own = set(assignments(card.settings, card.changed))
        others = [set(assignments(c.settings, c.changed)) for c in cards if c is not card]
        shared = own.intersection(*others) if others else set()
        key = marked(card.name, card.settings, sorted(a.partition("=")[0] for a in own - shared))
    return f"{key} (outdated)" if card.outdated_by else key
