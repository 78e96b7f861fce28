"""Runs `prepare`, and notes the memory and the processor time that each stage takes."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from rejoinder.store.documents import read_document, write_document
from rejoinder.store.root import Root

SAMPLING_SECONDS = 0.5

Use = dict[str, dict[str, float]]  # by stage


def watched(root: Root, stages: Sequence[str], options: Sequence[str], record: Path) -> Use:
    """In a process of its own, so that no run finds a JVM that another has warmed.

    `record` keeps the figures of the stages that an earlier run finished.
    """
    earlier = read_document(record)["stages"] if record.exists() else {}
    use: Use = {}
    spent: dict[int, float] = {}
    command = [sys.executable, "-m", "rejoinder", "prepare", stages[-1], f"--root={root.path}"]
    with subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                if running := next((stage for stage in stages if not root.current(stage)), None):
                    _note(use.setdefault(running, _unused()), spent, process.pid)
                    write_document(record, {"stages": earlier | use})
                time.sleep(SAMPLING_SECONDS)
        finally:
            process.terminate()
    if process.returncode:
        sys.exit(max(process.returncode, 1))  # it has given its own message
    return {stage: _unused() for stage in stages} | earlier | use


def _unused() -> dict[str, float]:
    return {"memory_gb": 0.0, "cpu_seconds": 0.0}


def _note(use: dict[str, float], spent: dict[int, float], driver: int) -> None:
    """Of the driver, the JVM and its workers. They map the same files, which count once."""
    private = mapped = 0
    for pid, own, files, seconds in _processes(driver):
        private, mapped = private + own, max(mapped, files)
        use["cpu_seconds"] += max(seconds - spent.get(pid, 0), 0)
        spent[pid] = seconds
    use["memory_gb"] = max(use["memory_gb"], (private + mapped) / 1e9)


def _processes(pid: int) -> Iterator[tuple[int, int, int, float]]:
    with suppress(psutil.NoSuchProcess):
        driver = psutil.Process(pid)
        for process in (driver, *driver.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                times, memory = process.cpu_times(), process.memory_info()
                files = getattr(memory, "shared", 0)  # only Linux tells them apart
                yield process.pid, memory.rss - files, files, times.user + times.system
