"""Runs a function on every core, when there is enough work to repay starting the processes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from rejoinder.progress import bar

Task = TypeVar("Task")
Answer = TypeVar("Answer")

# A task takes about a second, and so does starting a process.
MIN_POOLED_TASKS = 3


def run_all(
    label: str, function: Callable[[Task], Answer], tasks: Sequence[Task], cores: int
) -> list[Answer]:
    """The answers, in any order. If `cores` is 0, all are used."""
    is_pooled = len(tasks) >= MIN_POOLED_TASKS and cores != 1
    answers = []
    with bar(label, len(tasks)) as progress:
        for answer in _pooled(function, tasks, cores) if is_pooled else map(function, tasks):
            answers.append(answer)
            progress.show(len(answers))
    return answers


def _pooled(
    function: Callable[[Task], Answer], tasks: Sequence[Task], cores: int
) -> Iterator[Answer]:
    """joblib's workers neither fork a process that has threads, nor run the caller's script."""
    from joblib import Parallel, cpu_count, delayed

    workers = min(cores or cpu_count(), len(tasks))
    pool = Parallel(workers, return_as="generator_unordered", batch_size=1)
    try:
        yield from pool(map(delayed(function), tasks))
    except BrokenExecutor as error:
        raise OSError("A worker was killed. If memory ran out, lower spark.cores.") from error
