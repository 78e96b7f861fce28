"""Running a job on every rank: in this process, under torchrun or deepspeed, or in new processes.

We start the new processes ourselves, because neither of torch's launchers fits a command.
`torch.multiprocessing.spawn` returns no result, turns a rank's error into a traceback's text, and
does not pass a SIGTERM on, so the ranks would write no last checkpoint. `elastic_launch`, which
is torchrun, also gives errors only as text, and listens on every network interface.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch

from rejoinder.config.settings import Settings
from rejoinder.devices import is_launched
from rejoinder.devices.world import World, joined, pick_device
from rejoinder.errors import StoppedError, UserError

T = TypeVar("T")

GRACE_SECONDS = 30  # for the other ranks to end by themselves, once one has failed


def launch(job: Callable[[World], T], settings: Settings) -> T:
    """Rank 0's result. For several devices, `job` and its result must pickle."""
    name, devices = settings.run.device, settings.engine.devices
    if is_launched():
        rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        if devices not in (1, size):
            raise UserError(f"The launcher started {size} processes. Leave out --devices.")
        device = pick_device(name, int(os.environ["LOCAL_RANK"]))
        with joined(device, rank, size) as world:
            return job(world)
    if devices > 1 or settings.engine.name != "auto":
        return in_new_processes(job, name, devices)
    return job(World(pick_device(name)))


def in_new_processes(job: Callable[[World], T], device: str, size: int) -> T:
    if pick_device(device, size - 1).type == "cpu" and size > 4 * (os.cpu_count() or 1):
        raise UserError(f"{size} processes are too many for {os.cpu_count()} cores and no GPU.")
    context = multiprocessing.get_context("spawn")
    processes: dict[Connection, BaseProcess] = {}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with TemporaryDirectory() as folder:
        try:
            for rank in range(size):
                ours, theirs = context.Pipe(duplex=False)
                arguments = (job, device, rank, size, f"file://{folder}/rendezvous", theirs)
                processes[ours] = context.Process(target=_run_rank, args=arguments)
                processes[ours].start()
                theirs.close()
            answers = _answers(processes)
        finally:
            for process in processes.values():
                if process.pid:
                    process.kill()
                    process.join()
            signal.signal(signal.SIGTERM, on_sigterm)
    # When one rank fails, the others lose their connection to it. Their errors only follow
    # from its own, so the kinds of error that name a cause are looked for first.
    for kind in (UserError, StoppedError, OSError, BaseException):
        for answer in answers:
            if isinstance(answer, kind):
                raise answer
    result: T = answers[0]
    return result


def _answers(processes: dict[Connection, BaseProcess]) -> Sequence[Any]:
    """What each rank returned or raised. A stop is passed on; a second Ctrl-C gives up."""
    answers: dict[Connection, Any] = {}
    stopping = False
    while waiting := [pipe for pipe in processes if pipe not in answers]:
        failed = any(isinstance(answer, BaseException) for answer in answers.values())
        try:
            ready = wait(waiting, GRACE_SECONDS if failed else None)
        except KeyboardInterrupt:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a wrapper may pass on the group's too
            if stopping:
                raise
            stopping = True
            for pipe in waiting:
                processes[pipe].terminate()
            continue
        if not ready:
            break
        answers |= {p: _answer(p, processes[p], stopping) for p in waiting if p in ready}
    return [answers.get(pipe) for pipe in processes]


def _answer(pipe: Connection, process: BaseProcess, stopping: bool) -> Any:
    try:
        return pipe.recv()
    except EOFError:
        process.join()
    if stopping:
        return StoppedError("Stopped.")
    hint = " Memory may have run out." if process.exitcode == -signal.SIGKILL else ""
    return OSError(f"Process {process.pid} ended with status {process.exitcode}.{hint}")


def _run_rank(
    job: Callable[[World], Any],
    device: str,
    rank: int,
    size: int,
    rendezvous: str,
    pipe: Connection,
) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and passes it on
    torch.set_num_threads(max(torch.get_num_threads() // size, 1))
    os.environ |= {"LOCAL_RANK": str(rank), "LOCAL_SIZE": str(size)}  # DeepSpeed reads these
    try:
        with joined(pick_device(device, rank), rank, size, rendezvous) as world:
            answer = job(world)
    except (UserError, StoppedError, OSError) as error:
        answer = error
    except Exception:
        answer = RuntimeError(f"Rank {rank} failed.\n{traceback.format_exc()}")
    pipe.send(answer)


def _end_with_parent() -> None:
    """Otherwise a killed command's ranks would train on, holding the stage's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
