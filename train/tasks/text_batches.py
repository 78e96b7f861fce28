"""The text networks' batches, streamed from Parquet. Memory holds a few pools at most.

The seed alone decides which examples make each step. Ranks and passes only divide them.
"""

import gc
import math
import random
import signal
from collections.abc import Generator, Iterator
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, islice

import pyarrow as pa
import torch
from torch.utils.data import DataLoader, Dataset

from rejoinder.config.settings import Settings
from rejoinder.devices.world import World
from rejoinder.models.batch import POOL_BATCHES, bucketed, collate
from rejoinder.models.encoding import Encoding
from rejoinder.store.paths import AnyPath
from rejoinder.store.tables import Piece, chunked, pieces, read_piece
from rejoinder.train.parts import Part, check_divisible, divide

Pool = tuple[int, int, int]  # an epoch, a pool's number in it, and how many steps to skip

ENCODED_ROWS = 256  # at a time
GPU_WORKERS = 3


@dataclass
class Loader(Dataset[list[list[Part]] | OSError]):
    pieces: list[Piece]
    encoding: Encoding
    batch_size: int  # of a whole step
    seed: int
    rank: int = 0
    ranks: int = 1
    accumulate: int = 1
    _last_read: dict[Piece, pa.Table] = field(default_factory=dict)

    @property
    def epoch_steps(self) -> int:
        return math.ceil(sum(piece.rows for piece in self.pieces) / self.batch_size)

    def steps(self, start: int, stop: int, workers: int = 0) -> Generator[list[Part]]:
        """This rank's parts of each step. An epoch has every example once."""
        pools = self._pools(start, stop)
        if not workers:
            yield from islice(chain.from_iterable(map(self._pool_steps, pools)), stop - start)
            return
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=pools,
            num_workers=workers,
            collate_fn=copy,
            worker_init_fn=_leave_stopping_to_the_trainer,
            multiprocessing_context="spawn",  # S3's client does not survive a fork
            generator=torch.Generator(),  # its own, to leave dropout's random numbers alone
        )
        made = iter(loader)
        try:
            yield from islice(chain.from_iterable(map(_or_raise, made)), stop - start)
        finally:
            _stop_workers(made)

    def __getitem__(self, pool: Pool) -> list[list[Part]] | OSError:
        try:
            return list(self._pool_steps(pool))
        except OSError as error:
            # Raised in a worker, it would reach the user with a traceback in its message.
            return error

    def _pools(self, step: int, stop: int) -> Iterator[Pool]:
        while step < stop:
            epoch, done = divmod(step, self.epoch_steps)
            number, skip = divmod(done, POOL_BATCHES)
            yield epoch, number, skip
            step += min(POOL_BATCHES - skip, self.epoch_steps - done)

    def _pool_steps(self, pool: Pool) -> Iterator[list[Part]]:
        """Each rank reads and sorts the whole pool, in Arrow, but encodes only its own rows."""
        epoch, number, skip = pool
        table = self._read(epoch, number)
        shuffler = random.Random(f"{self.seed}/{epoch}/{number}")
        rows = list(range(len(table)))
        shuffler.shuffle(rows)
        steps = bucketed(rows, *self.encoding.lengths(table), self.batch_size)
        shuffler.shuffle(steps)
        for some in chunked(steps[skip:], math.ceil(ENCODED_ROWS * self.ranks / self.batch_size)):
            gc.disable()  # the many small lists hold no cycle, and looking for one doubles the time
            try:
                parts = self._parts(table, some)
            finally:
                gc.enable()
            yield from chunked(parts, self.accumulate)

    def _parts(self, table: pa.Table, steps: list[list[int]]) -> list[Part]:
        ours = [p for step in steps for p in divide(step, self.rank, self.ranks, self.accumulate)]
        taken = table.take([row for rows, _ in ours for row in rows])
        examples = iter(self.encoding(taken.to_pylist()))
        return [
            Part.of(collate([*islice(examples, len(rows))]).tensors, share) for rows, share in ours
        ]

    def _read(self, epoch: int, number: int) -> pa.Table:
        order = random.Random(f"{self.seed}/{epoch}").sample(self.pieces, len(self.pieces))
        size = POOL_BATCHES * self.batch_size
        start, slices = number * size, []
        for piece in order:
            if -size < start < piece.rows:
                if piece not in self._last_read:
                    self._last_read = {piece: read_piece(piece, self.encoding.columns)}
                slices.append(self._last_read[piece][max(start, 0) : start + size])
            start -= piece.rows
        return pa.concat_tables(slices).combine_chunks()


def rank_loader(folder: AnyPath, encoding: Encoding, settings: Settings, world: World) -> Loader:
    size, accumulate = settings.train.batch_size, settings.engine.accumulate
    check_divisible("train", size, world.size, accumulate)
    seed = settings.train.seed
    return Loader(pieces(folder), encoding, size, seed, world.rank, world.size, accumulate)


def loader_workers(settings: Settings, world: World) -> int:
    if settings.engine.loader_workers >= 0:
        return settings.engine.loader_workers
    return GPU_WORKERS if world.device.type == "cuda" else 0


def _or_raise(made: list[list[Part]] | OSError) -> list[list[Part]]:
    if isinstance(made, OSError):
        raise made
    return made


def _stop_workers(batches: Iterator[object]) -> None:
    """By a private call, since torch otherwise stops them only when it collects the iterator.

    A traceback can keep the iterator until the interpreter exits. The workers are then sent a
    SIGTERM, which they ignore, and the command would never end.
    """
    batches._shutdown_workers()  # type: ignore[attr-defined]
    for worker in batches._workers:  # type: ignore[attr-defined]
        worker.kill()  # torch gives a busy one five seconds, and then the SIGTERM that it ignores
        worker.join()


def _leave_stopping_to_the_trainer(_worker: int) -> None:
    """A scheduler signals every process, and a worker's death would cost the last checkpoint."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
