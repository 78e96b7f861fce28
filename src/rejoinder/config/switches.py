"""Settings that a stage records only when they are switched on, with their values when off.

Leaving them out keeps results up to date that were stored before the setting existed. Code that
compares recorded settings must fill them in, or it would miss that one of them was switched on.
"""

from collections.abc import Mapping
from typing import Any

# These change the examples.
DATA_SWITCHES_OFF: dict[str, object] = {
    "turns.last": 0,
    "threads.columns": (),
    "samples.insulting_targets": "keep",
    "samples.unopposed_targets": "keep",
    "samples.quoted_line": "drop",
    "retrieve.train_source": "target",
    "examples.bank": "passages",
    "examples.selection": "shared",
}
# These count only for a result that records their section.
_NETWORK_SWITCHES_OFF: dict[str, object] = {
    "model.copy_plan": False,
    "train.optimiser": "adagrad",
    "train.tune_vectors": False,
    "validation.min_sentence_tokens": 0,
    "validation.block_words": False,
    "validation.block_quotations": False,
    "search.min_sentence_tokens": 0,
    "search.block_words": False,
    "search.block_quotations": False,
    "search.restore_case": False,
}
COMMON_SWITCHES_OFF = DATA_SWITCHES_OFF | {"test.debates": 0, "hybrid.enabled": False}
SWITCHES_OFF = COMMON_SWITCHES_OFF | _NETWORK_SWITCHES_OFF
# What the preset `default` was in release 0.1.0.
FIRST_DEFAULTS = SWITCHES_OFF | {
    "examples.styles": "thesis",
    "validation.selection": "expected",
    "search.selection": "expected",
}

# Recorded by a system whose replies are other samples' targets. It is a yardstick, and no rival.
BORROWS_TARGETS = "system.borrows_targets"


def recorded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without the switches that are off."""
    return {
        key: value for key, value in settings.items() if (key, value) not in SWITCHES_OFF.items()
    }


def with_network_switches(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A result's recorded settings, with those of its network's switches that were off."""
    sections = {key.partition(".")[0] for key in settings}
    off = {k: v for k, v in _NETWORK_SWITCHES_OFF.items() if k.partition(".")[0] in sections}
    return off | dict(settings)
