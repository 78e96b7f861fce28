"""The training loop, the same under every engine. It keeps the best weights by BLEU-2."""

import math
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from threading import Event

import torch

from rejoinder.config.settings import Settings
from rejoinder.devices.world import World
from rejoinder.errors import StoppedError, UserError
from rejoinder.evaluate.likelihood import perplexity
from rejoinder.models.network import Network
from rejoinder.progress import bar, say
from rejoinder.store.paths import AnyPath
from rejoinder.tracking.metrics import Record, write_metrics
from rejoinder.train.average import averaged, update_average
from rejoinder.train.batches import Loader
from rejoinder.train.checkpoint import Progress, read_checkpoint, restore, save_checkpoint
from rejoinder.train.engines import DdpEngine, Engine
from rejoinder.train.zero import DeepSpeedEngine

GPU_WORKERS = 3


@dataclass(frozen=True)
class Training:
    name: str
    network: Network
    settings: Settings
    world: World
    loader: Loader
    folder: AnyPath
    validate: Callable[[Event], Record | None]  # None if that event cut it short
    publish: Callable[[list[Record]], None]  # given every record so far

    @property
    def steps(self) -> int:
        every_epoch = self.settings.train.epochs * self.loader.epoch_steps
        return min(every_epoch, self.settings.train.max_steps or every_epoch)


def new_engine(network: Network, settings: Settings, world: World) -> Engine:
    if settings.engine.name == "deepspeed":
        return DeepSpeedEngine(network, settings, world)
    several = settings.engine.name == "ddp" or world.size > 1
    return (DdpEngine if several else Engine)(network, settings, world)


def loader_workers(settings: Settings, world: World) -> int:
    if settings.engine.loader_workers >= 0:
        return settings.engine.loader_workers
    return GPU_WORKERS if world.device.type == "cuda" else 0


def fit(training: Training) -> Progress:
    """Train, from any checkpoint. The leader's network ends with the best weights."""
    with _stop_requests() as stop:
        progress = _Loop(training, stop).run()
    if training.world.is_main:
        training.network.load_state_dict(progress.best_weights)
    return progress


class _Loop:
    def __init__(self, training: Training, stop: Event) -> None:
        self.training, self.world, self.stop = training, training.world, stop
        self.path = training.folder / "checkpoint.pt"
        torch.manual_seed(training.settings.train.seed + self.world.rank)  # for dropout
        saved = read_checkpoint(self.path) if self.world.gather(self.path.exists())[0] else None
        if saved:
            training.network.load_state_dict(saved["weights"])
        self.engine = new_engine(training.network, training.settings, self.world)
        self.progress = restore(saved, self.engine) if saved else Progress()
        self.sums = torch.zeros(
            len(self.engine.summed), dtype=torch.float64, device=self.world.device
        )
        self.saved_step = self.progress.step
        self.saved_at = self.counted_at = time.monotonic()

    def run(self) -> Progress:
        training, progress = self.training, self.progress
        where = f"{self.world.size} x {self.world.device.type}, {self.engine.precision}"
        start = f"going on from step {progress.step:,} of" if progress.step else "training for"
        say(f"{training.name}: {start} {training.steps:,} steps ({where}).")
        workers = loader_workers(training.settings, self.world)
        span = training.settings.train.average_steps
        steps = training.loader.steps(progress.step, training.steps, workers)
        with bar(f"{training.name}, training", training.steps) as shown, closing(steps):
            self._between_steps()  # a run that was stopped while validating still owes that
            for parts in steps:
                self.sums += self.engine.step(parts)
                progress.step += 1
                update_average(progress.average, self.engine.trained, progress.step, span)
                self._between_steps()
                shown.show(progress.step, note=_note(progress.records))
        return progress

    def _between_steps(self) -> None:
        settings, step, records = self.training.settings, self.progress.step, self.progress.records
        fresh = step > (records[-1]["step"] if records else 0)
        validating = fresh and (
            step % settings.train.validate_every == 0 or step == self.training.steps
        )
        if validating or (fresh and step % settings.run.log_every == 0):
            self._record(validating)
        late = time.monotonic() - self.saved_at > 60 * settings.engine.checkpoint_minutes
        stopping, late = self.world.any(self.stop.is_set(), late)
        if validating or stopping or late:
            self._checkpoint()
        if stopping:
            raise StoppedError(
                f"{self.training.name}: stopped at step {step:,}, with a checkpoint."
            )

    def _record(self, validating: bool) -> None:
        progress = self.progress
        self._add_up()
        record = {"step": progress.step, "time": time.time(), **_means(progress.sums)}
        if validating:
            self._check_weights()
            self.training.network.eval()
            with averaged(progress.average, self.engine.trained):
                scores = self.training.validate(self.stop)
                self.counted_at = time.monotonic()
                if scores is None:
                    return
                record |= scores
                self._keep_if_best(record)
        progress.sums = {}
        progress.records.append(record)
        self.training.publish(progress.records)

    def _add_up(self) -> None:
        """Move the members' sums into the progress. Only here is a loss read from a device."""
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
        section = self.training.network.optimised_by
        return UserError(
            f"{self.training.name}'s {how} by step {self.progress.step:,}.{kept} "
            f"Lower {section}.learning_rate, or set train.precision=fp32."
        )

    def _keep_if_best(self, record: Record) -> None:
        progress = self.progress
        say(
            f"  {self.training.name}, step {progress.step:,}: validation BLEU-2 "
            f"{record['validation_bleu2']:.2f}, perplexity {record['validation_perplexity']:.1f}"
        )
        if self.world.is_main and record["validation_bleu2"] >= progress.best.get(
            "validation_bleu2", 0
        ):
            weights = self.training.network.state_dict()
            progress.best = record
            progress.best_weights = {name: weights[name].to("cpu", copy=True) for name in weights}

    def _checkpoint(self) -> None:
        self._add_up()
        self._check_weights()
        if self.world.is_main:
            write_metrics(self.training.folder, self.progress.records)
        save_checkpoint(self.path, self.engine, self.progress)
        self.saved_step = self.progress.step
        self.saved_at = self.counted_at = time.monotonic()


def _means(sums: dict[str, float]) -> Record:
    return {f"train_{name}": sums[name] / sums["examples"] for name in sums if "loss" in name} | {
        "train_perplexity": perplexity(sums["word_loss"], sums["tokens"]),
        "train_samples_per_s": sums["examples"] / sums["seconds"],
    }


def _note(records: list[Record]) -> str:
    return f"steps, perplexity {records[-1]['train_perplexity']:.0f}" if records else "steps"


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
