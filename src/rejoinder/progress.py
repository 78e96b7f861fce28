"""Messages and progress bars, all on stderr so that stdout holds results alone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

LOG_LINE_SECONDS = 30

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    _console.print(message, style=style)


def silence() -> None:
    _console.quiet = True


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


class Work(NamedTuple):
    label: str
    done: int
    total: int | None


class Bar:
    """A live bar on a terminal; in a log file, a line every half minute."""

    def __init__(self, display: Progress, label: str, total: int | None) -> None:
        self._display, self.work = display, Work(label, 0, total)
        self._task = display.add_task(label, total=total, note="")
        self._logged = time.monotonic()

    def show(self, done: int, total: int | None = None, note: str = "") -> None:
        label, _, total = self.work = Work(self.work.label, done, total or self.work.total)
        self._display.update(self._task, completed=done, total=total, note=note)
        if not _console.is_terminal and time.monotonic() - self._logged > LOG_LINE_SECONDS:
            self._logged = time.monotonic()
            say(f"  {label}: {done:,}/{total or 0:,} {note}".rstrip())


_open_bars: list[Bar] = []


def current_work() -> Work | None:
    """That of the newest bar in any thread, for a page whose user does not see the terminal."""
    return next((newest.work for newest in _open_bars[-1:]), None)


@contextmanager
def bar(label: str, total: int | None = None) -> Iterator[Bar]:
    with Progress(
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}"),
        console=_console,
        transient=True,
        disable=not _console.is_terminal,
    ) as display:
        _open_bars.append(opened := Bar(display, label, total))
        try:
            yield opened
        finally:
            _open_bars.remove(opened)
