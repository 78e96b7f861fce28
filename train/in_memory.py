"""A task whose training examples fit in memory, so that it only has to collate them."""

import random
from abc import abstractmethod
from collections.abc import Generator, Sequence

from rejoinder.store.tables import chunked
from rejoinder.train.parts import Part, Tensors, check_divisible, divide
from rejoinder.train.task import Task

POOL_STEPS = 32  # examples are sorted by length within pools of so many steps


class InMemoryTask(Task):
    # Each example's length. If given, a batch holds similar lengths and needs little padding.
    lengths: Sequence[int] = ()

    @abstractmethod
    def collate(self, numbers: list[int]) -> Tensors:
        """The training examples with these numbers, as a batch on the CPU."""

    def batches(self, start: int, stop: int) -> Generator[list[Part]]:
        chosen, world, passes = self.hyperparameters, self.world, self.settings.engine.accumulate
        check_divisible(chosen.section, chosen.batch_size, world.size, passes)
        steps: list[list[int]] = []
        for step in range(start, stop):
            epoch, number = divmod(step, self.epoch_steps)
            if number == 0 or not steps:
                steps = self._epoch(epoch)
            ours = divide(steps[number], world.rank, world.size, passes)
            yield [Part.of(self.collate(numbers), share) for numbers, share in ours]

    def _epoch(self, epoch: int) -> list[list[int]]:
        size = self.hyperparameters.batch_size
        shuffler = random.Random(f"{self.hyperparameters.seed}/{epoch}")
        order = shuffler.sample(range(self.examples), self.examples)
        if len(self.lengths):
            pools = chunked(order, POOL_STEPS * size)
            order = [n for pool in pools for n in sorted(pool, key=self.lengths.__getitem__)]
        steps = list(chunked(order, size))
        shuffler.shuffle(steps)
        return steps
