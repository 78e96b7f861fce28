"""The processes of one job, and how they agree. A process on its own is a world of one."""

import os
import socket
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import torch
import torch.distributed as dist

from rejoinder.devices.interface import choose_interface
from rejoinder.devices.wheels import has_driver
from rejoinder.errors import StoppedError, UserError
from rejoinder.progress import silence, warn
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root

T = TypeVar("T")

# A rank that dies is noticed at once. This is for one that hangs, or has far more to decode.
TIMEOUT = timedelta(hours=2)


@dataclass(frozen=True)
class World:
    device: torch.device
    rank: int = 0
    size: int = 1
    # On the CPU, so that agreeing never waits for a GPU. The reference is weak, as the group's
    # threads end only with its last holder. One that outlives Python aborts the process.
    cpu_group: weakref.ref[dist.ProcessGroup] | None = None

    @property
    def is_main(self) -> bool:
        """Rank 0 alone prints, logs, and writes checkpoints and manifests."""
        return self.rank == 0

    @property
    def _group(self) -> dist.ProcessGroup | None:
        return self.cpu_group() if self.cpu_group else None

    def gather(self, value: T) -> list[T]:
        """Every rank's value, in order. It returns once all have called it."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value, self._group)
        return values

    def any(self, *flags: bool) -> list[bool]:
        """Which flags some rank has raised. Cheap enough for every step."""
        raised = torch.tensor(flags, dtype=torch.int32)
        if self.size > 1:
            dist.all_reduce(raised, group=self._group)
        return raised.bool().tolist()

    def build(self, root: Root, recipe: Recipe, work: Callable[[AnyPath], Outcome]) -> Result:
        """As `Root.build`, with every rank doing `work`.

        Rank 0 alone looks at the root. It sends the others a folder if there is work to do, and
        then the result.
        """

        def together(folder: AnyPath) -> Outcome:
            self.gather(folder)
            self._check_alike(root, recipe)
            return work(folder)

        if self.is_main:
            return self.gather(root.build(recipe, together))[0]
        order: AnyPath | Result | None
        while not isinstance(order := self.gather(None)[0], Result):
            self._check_alike(root, recipe)
            work(root.folder(recipe.stage, recipe.fingerprint))
        return order

    def _check_alike(self, root: Root, recipe: Recipe) -> None:
        """Otherwise a rank would write its share where the result would silently lack it."""
        if self.size == 1:
            return
        if not all(seen := self._sees_main(root.path)):
            raise UserError(
                f"Rank {seen.index(False)} does not see rank 0's root. On several machines, "
                "--root must be in S3 or on a disk that every machine shares."
            )
        made = self.gather(recipe.fingerprint)
        if others := [rank for rank, fingerprint in enumerate(made) if fingerprint != made[0]]:
            raise UserError(
                f"Rank {others[0]} has other settings or files for {recipe.stage} than rank 0. "
                "Give every machine the same options, settings, model folders and version."
            )

    def _sees_main(self, folder: AnyPath) -> list[bool]:
        """Whether each rank's folder is rank 0's. A new name is in no NFS client's cache."""
        mark = folder / self.gather(f".rank-0-{uuid4().hex}")[0]
        if self.is_main and isinstance(mark, Path):
            mark.touch()
        self.gather(None)
        seen = self.gather(not isinstance(mark, Path) or mark.exists())
        if self.is_main and isinstance(mark, Path):
            mark.unlink()
        return seen


def pick_device(name: str, number: int = 0) -> torch.device:
    gpus = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    if name == "cuda" and not gpus:
        raise UserError("run.device is cuda, but torch finds no GPU. `rejoinder doctor` says why.")
    if name != "cpu" and not gpus and has_driver() and "CUDA_VISIBLE_DEVICES" not in os.environ:
        warn("torch cannot use this machine's GPU, so the CPU works. `rejoinder doctor` says why.")
    if number >= gpus > 0:
        raise UserError(f"Each process needs a GPU of its own, and this machine has {gpus}.")
    return torch.device("cuda", number) if gpus else torch.device("cpu")


@contextmanager
def joined(
    device: torch.device, rank: int, size: int, rendezvous: str = "env://"
) -> Iterator[World]:
    """Join the process group, at the launcher's address or, on one machine, through a file."""
    meeting = dist.rendezvous(rendezvous, rank, size, timeout=TIMEOUT)  # type: ignore[attr-defined]
    store, _, _ = next(meeting)
    store.set_timeout(TIMEOUT)
    if rendezvous.startswith("file:"):
        loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
        os.environ |= {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
    else:
        choose_interface(store, rank, size)
    if rank:
        silence()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = dist.get_default_backend_for_device(device)
    # The launcher has keys of its own in the store.
    store = dist.PrefixStore("default_pg", store)  # type: ignore[attr-defined]
    dist.init_process_group(backend, store=store, rank=rank, world_size=size, timeout=TIMEOUT)
    # The group is destroyed only after an end that all ranks reach together. After a failure of
    # this rank alone, NCCL would wait for the others while they wait for it.
    try:
        yield World(
            device, rank, size, weakref.ref(dist.new_group(backend="gloo", timeout=TIMEOUT))
        )
    except (UserError, StoppedError):
        dist.destroy_process_group()
        raise
    dist.destroy_process_group()
