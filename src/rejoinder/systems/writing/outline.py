"""The order of an argument's sentences, and how a user's styles change it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from rejoinder.systems.evidence.candidates import Candidate
from rejoinder.systems.writing.argument import Argument
from rejoinder.systems.writing.chat import prompt, prompts


class Point(NamedTuple):
    text: str  # "" for one that the model is to draw from the evidence
    evidence: Candidate | None = None
    aim: str = ""  # what it answers: the opinion's claim, a reason or the last turn


class Step(NamedTuple):
    """It adds one sentence at most."""

    style: str
    take: Callable[[], object]


def point_steps(argument: Argument, point: Point) -> Iterator[Step]:
    """The point, and then its evidence."""
    source = point.evidence.text if point.evidence else ""
    drawing = prompt("point_from_source", source=source, aim=point.aim)
    drawn: list[str] = []

    def claim() -> None:
        if not point.text:
            drawn.extend(filter(None, [argument.reason(drawing, "claim", source)]))
        argument.plan += filter(None, [argument.state(point.text)] if point.text else drawn)

    def premise(evidence: Candidate) -> None:
        shown = "" if drawn else prompt("source", source=source) + "\n"
        argument.report(shown + prompt("premise"), evidence)

    yield Step("claim", claim)
    if point.evidence:
        yield Step("premise", partial(premise, point.evidence))


def follow(argument: Argument, steps: Sequence[Step], styles: Mapping[int, str]) -> Iterator[None]:
    """Takes every step, and yields after each. A style brings forward the next step that has it.

    Where none has, the model is asked for a sentence of that style.
    """
    left = list(steps)
    while left or any(number > len(argument.sentences) for number in styles):
        number = len(argument.sentences) + 1
        wanted = styles.get(number)
        if step := next((step for step in left if wanted in (None, step.style)), None):
            left.remove(step)
            step.take()
        elif not argument.reason(prompts()["styles"][wanted or "claim"], wanted or "claim"):
            if not left:
                return
            left.pop(0).take()
        yield
