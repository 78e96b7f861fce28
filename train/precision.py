"""The loss scale that fp16 needs."""

from dataclasses import dataclass

FIRST_SCALE = 2.0**9  # low, since the loss is a sum over a target's tokens
STEPS_BEFORE_DOUBLING = 1000


@dataclass
class LossScale:
    """Halved when a gradient overflows, and doubled after a run of steps where none did.

    torch's GradScaler will not do: DeepSpeed's ZeRO 1 and 2 clip the gradients before it has
    unscaled them, which leaves almost nothing of a step.
    """

    value: float = FIRST_SCALE
    good_steps: int = 0

    def update(self, overflowed: bool) -> None:
        self.good_steps = 0 if overflowed else self.good_steps + 1
        if overflowed:
            self.value /= 2
        elif self.good_steps % STEPS_BEFORE_DOUBLING == 0:
            self.value *= 2
