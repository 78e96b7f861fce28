"""The training loop, the same for every task and under every engine."""

import math
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event

import torch

from rejoinder.config.settings import EngineSettings
from rejoinder.devices.world import World
from rejoinder.errors import StoppedError, UserError
from rejoinder.progress import bar, say
from rejoinder.store.paths import AnyPath
from rejoinder.tracking.metrics import Record, write_metrics
from rejoinder.train.average import averaged, update_average
from rejoinder.train.checkpoint import (
    Progress,
    load_trainable,
    read_checkpoint,
    restore,
    save_checkpoint,
    trainable_weights,
)
from rejoinder.train.engines import DdpEngine, Engine
from rejoinder.train.task import Objective, Task
from rejoinder.train.zero import DeepSpeedEngine

CHECKPOINT = "checkpoint.pt"

Publish = Callable[[list[Record]], None]  # is given every record so far


def new_engine(objective: Objective, settings: EngineSettings, world: World) -> Engine:
    if settings.name == "deepspeed":
        return DeepSpeedEngine(objective, settings, world)
    several = settings.name == "ddp" or world.size > 1
    return (DdpEngine if several else Engine)(objective, settings, world)


def fit(task: Task, folder: AnyPath, publish: Publish) -> Progress:
    """Train, from the folder's checkpoint if it has one. Rank 0 ends with the best weights."""
    with _stop_requests() as stop:
        progress = _Loop(task, folder, publish, stop).run()
    if task.world.is_main:
        load_trainable(task.model, progress.best_weights, folder / CHECKPOINT)
    task.model.eval()
    return progress


class _Loop:
    def __init__(self, task: Task, folder: AnyPath, publish: Publish, stop: Event) -> None:
        self.task, self.world, self.publish, self.stop = task, task.world, publish, stop
        self.folder, self.path = folder, folder / CHECKPOINT
        torch.manual_seed(task.hyperparameters.seed + self.world.rank)  # for dropout
        saved = read_checkpoint(self.path) if self.world.gather(self.path.exists())[0] else None
        if saved:
            load_trainable(task.model, saved["weights"], self.path)
        self.engine = new_engine(task, task.settings.engine, self.world)
        self.progress = restore(saved, self.engine) if saved else Progress()
        self.sums = torch.zeros(
            len(self.engine.summed), dtype=torch.float64, device=self.world.device
        )
        self.saved_step = self.progress.step
        self.saved_at = self.counted_at = time.monotonic()

    def run(self) -> Progress:
        task, progress = self.task, self.progress
        where = f"{self.world.size} x {self.world.device.type}, {self.engine.precision}"
        start = f"going on from step {progress.step:,} of" if progress.step else "training for"
        say(f"{task.name}: {start} {task.steps:,} steps ({where}).")
        span = task.hyperparameters.average_steps
        steps = task.batches(progress.step, task.steps)
        with bar(f"{task.name}, training", task.steps) as shown, closing(steps):
            self._between_steps()  # if a stop cut a validation short, it is done now
            for parts in steps:
                self.engine.scale_learning_rate(task.learning_rate_factor(progress.step))
                self.sums += self.engine.step(parts)
                progress.step += 1
                update_average(progress.average, self.engine.trained, progress.step, span)
                self._between_steps()
                shown.show(progress.step, note=_note(progress.records))
        return progress

    def _between_steps(self) -> None:
        task, step, records = self.task, self.progress.step, self.progress.records
        settings, every = task.settings, task.hyperparameters.validate_every or task.epoch_steps
        fresh = step > (records[-1]["step"] if records else 0)
        validating = fresh and (step % every == 0 or step == task.steps)
        if validating or (fresh and step % settings.run.log_every == 0):
            self._record(validating)
        late = time.monotonic() - self.saved_at > 60 * settings.engine.checkpoint_minutes
        stopping, late = self.world.any(self.stop.is_set(), late)
        if validating or stopping or late:
            self._checkpoint()
        if stopping:
            raise StoppedError(f"{self.task.name}: stopped at step {step:,}, with a checkpoint.")

    def _record(self, validating: bool) -> None:
        progress = self.progress
        self._add_up()
        record = {"step": progress.step, "time": time.time(), **self._training_scores()}
        if validating:
            self._check_weights()
            self.task.model.eval()
            with averaged(progress.average, self.engine.trained), torch.no_grad():
                scores = self.task.validate(self.stop)
                self.counted_at = time.monotonic()
                if scores is None:
                    return
                described = self.task.describe(scores)
                say(f"  {self.task.name}, step {progress.step:,}: validation {described}")
                record |= {f"validation_{name}": float(value) for name, value in scores.items()}
                self._keep_if_best(record)
        progress.sums = {}
        progress.records.append(record)
        self.publish(progress.records)

    def _training_scores(self) -> Record:
        sums = self.progress.sums
        scores = {"loss": sums["loss"] / sums["examples"], **self.task.training_scores(sums)}
        scores["samples_per_s"] = sums["examples"] / sums["seconds"]
        return {f"train_{name}": value for name, value in scores.items()}

    def _add_up(self) -> None:
        """Move the ranks' sums into the progress. Only here is a loss read from a device."""
        sums = Counter(self.progress.sums)
        for amounts in self.world.gather(self.sums.tolist()):
            sums.update(dict(zip(self.engine.summed, amounts, strict=True)))
        if not math.isfinite(sums["loss"]):
            raise self._diverged(f"loss is {sums['loss']}")
        sums.update({"seconds": time.monotonic() - self.counted_at})
        self.progress.sums, self.counted_at = dict(sums), time.monotonic()
        self.sums.zero_()

    def _check_weights(self) -> None:
        """The last step's loss can be finite though its gradient was not."""
        if not all(weights.isfinite().all() for weights in self.engine.trained.values()):
            raise self._diverged("weights are not finite")

    def _diverged(self, how: str) -> UserError:
        kept = f" The checkpoint of step {self.saved_step:,} is kept." if self.saved_step else ""
        section = self.task.hyperparameters.section
        otherwise = "" if self.engine.precision == "fp32" else ", or set train.precision=fp32"
        return UserError(
            f"{self.task.name}'s {how} by step {self.progress.step:,}.{kept} "
            f"Lower {section}.learning_rate{otherwise}."
        )

    def _keep_if_best(self, record: Record) -> None:
        """A tie goes to the later weights. A score that is not a number never beats one that is."""
        progress, key = self.progress, f"validation_{self.task.best_by}"
        best = progress.best.get(key, math.nan)
        if self.world.is_main and (math.isnan(best) or record[key] >= best):
            weights = trainable_weights(self.task.model)
            progress.best = record
            progress.best_weights = {name: weights[name].to("cpu", copy=True) for name in weights}

    def _checkpoint(self) -> None:
        self._add_up()
        self._check_weights()
        if self.world.is_main:
            write_metrics(self.folder, self.progress.records)
        save_checkpoint(self.path, self.engine, self.progress)
        self.saved_step = self.progress.step
        self.saved_at = self.counted_at = time.monotonic()


def _note(records: list[Record]) -> str:
    return f"steps, loss {records[-1]['train_loss']:.4g}" if records else "steps"


@contextmanager
def _stop_requests() -> Iterator[Event]:
    """SIGTERM and Ctrl-C set the event, so that the step can end. A second Ctrl-C does not wait."""
    stop = Event()
    earlier = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def request(number: int, _frame: object) -> None:
        stop.set()
        if number == signal.SIGINT:
            signal.signal(number, earlier[signal.SIGINT])

    for number in earlier:
        signal.signal(number, request)
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
