"""What `rejoinder train NAME` can train, besides the text networks that conf/systems names.

Each module in TASKS has a function `train(root, settings, world) -> Result`. They are named
rather than imported, so that only the chosen one is loaded.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rejoinder.config.settings import Settings
    from rejoinder.devices.world import World
    from rejoinder.store.root import Result, Root

TASKS = {
    "relevance": "rejoinder.train.tasks.relevance_task",
    "stance": "rejoinder.train.tasks.stance_task",
    "writer": "rejoinder.train.tasks.writer_task",
}


def trainer(name: str) -> "Callable[[Root, Settings, World], Result]":
    train: Callable[[Root, Settings, World], Result] = import_module(TASKS[name]).train
    return train
