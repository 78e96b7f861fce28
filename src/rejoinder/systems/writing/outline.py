"""The order of an argument's sentences, and how a user's styles change it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rejoinder.systems.writing.argument import Argument
from rejoinder.systems.writing.chat import prompts

MAX_SENTENCES = 12  # that a style can lengthen an argument to


class Step(NamedTuple):
    """It adds one sentence at most."""

    style: str
    take: Callable[[], object]


def follow(argument: Argument, steps: Sequence[Step], styles: Mapping[int, str]) -> Iterator[None]:
    """Takes every step, and yields after each. A style brings forward the next step that has it.

    Where none has, the model is asked for a sentence of that style.
    """
    left = list(steps)
    while left or any(len(argument.sentences) < number <= MAX_SENTENCES for number in styles):
        wanted = styles.get(len(argument.sentences) + 1)
        if step := next((step for step in left if wanted in (None, step.style)), None):
            left.remove(step)
            step.take()
        elif not argument.reason(prompts()["styles"][wanted or "claim"], wanted or "claim"):
            if not left:
                return
            left.pop(0).take()
        yield
