"""A text network under an engine, without the loop."""

from rejoinder.train.loop import new_engine
from rejoinder.train.tasks.text_task import TextObjective


def text_engine(network, settings, world):
    return new_engine(TextObjective(network, settings), settings.engine, world)
