"""Settings that a stage records only when they are switched on, with their values when off.

Leaving them out keeps results up to date that were stored before the setting existed. Code that
compares recorded settings must fill them in, or it would miss that one of them was switched on.
"""

# These change the examples.
DATA_SWITCHES_OFF: dict[str, object] = {"turns.last": 0, "threads.columns": ()}
SWITCHES_OFF = DATA_SWITCHES_OFF | {"test.debates": 0, "hybrid.enabled": False}

# Recorded by a system whose replies are other samples' targets. It is a yardstick, and no rival.
BORROWS_TARGETS = "system.borrows_targets"
