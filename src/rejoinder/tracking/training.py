"""One MLflow run for each system or other trained model: its settings and its curves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

from rejoinder.config.switches import BORROWS_TARGETS
from rejoinder.errors import StoppedError
from rejoinder.evaluate.compare.scorecard import run_name
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath
from rejoinder.tracking.metrics import Record
from rejoinder.tracking.models import log_model
from rejoinder.tracking.names import name_apart
from rejoinder.tracking.tracker import MODELS_EXPERIMENT, SYSTEMS_EXPERIMENT, Tracker

SEND_SECONDS = 5
RETRY_SECONDS = 300

_SYSTEM_PARAMETERS = ("system.oracle", "system.start_from", BORROWS_TARGETS)


@dataclass(frozen=True)
class RunSpec:
    """What identifies a run. The same name, source and settings always find the same run."""

    name: str
    description: str
    made_from: str  # the fingerprint of the model, or of an untrained system's outputs
    data: str  # the fingerprint of its examples
    settings: Mapping[str, Any]
    is_system: bool = True  # Models that write no replies have an experiment of their own.

    @property
    def values(self) -> dict[str, Any]:
        return {k: v for k, v in self.settings.items() if not k.startswith("system.")}

    @property
    def key(self) -> str:
        return fingerprint(self.name, self.made_from, self.values)


class TrackedRun:
    def __init__(self, tracker: Tracker, spec: RunSpec, training: RunSpec | None = None) -> None:
        """A model's first scores go to the run of its `training`, whatever their own settings."""
        settings = spec.settings
        marks = {key: settings[key] for key in _SYSTEM_PARAMETERS if settings.get(key)}
        named = {"system" if spec.is_system else "task": spec.name, "data_fingerprint": spec.data}
        self.tracker = tracker
        self.client, self.id = tracker.run(
            SYSTEMS_EXPERIMENT if spec.is_system else MODELS_EXPERIMENT,
            run_name(spec.name, settings),
            spec.key,
            spec.values | marks | named,
            spec.description,
            training.key if training else "",
        )
        steps = [metric.step for metric in self.client.get_metric_history(self.id, "train_loss")]
        self._last_step = max(steps, default=0)

    def log_curves(self, records: Sequence[Record]) -> None:
        """Send the records that MLflow does not have yet."""
        from mlflow.entities import Metric

        fresh = [record for record in records if record["step"] > self._last_step]
        metrics = [
            Metric(name, value, int(record["time"] * 1000), int(record["step"]))
            for record in fresh
            for name, value in record.items()
            if name not in ("step", "time")
        ]
        self.client.log_batch(self.id, metrics)
        self._last_step = max([self._last_step, *(int(record["step"]) for record in fresh)])

    def mark(self, status: str) -> None:
        if self.client.get_run(self.id).info.status == status:
            return
        if status == "RUNNING":
            self.client.update_run(self.id, status)
        else:
            self.client.set_terminated(self.id, status)


@contextmanager
def live_curves(
    tracker: Tracker, spec: RunSpec, model: AnyPath
) -> Iterator[Callable[[list[Record]], None]]:
    """Yields a function to call with all the records so far. A system's `model` is logged last.

    A thread sends them, so that a slow or absent MLflow never delays a training step.
    """
    records: list[Record] = []
    status, ended = "RUNNING", Event()

    def send() -> None:
        run, last = None, False
        while not last:
            last, pause = ended.is_set(), RETRY_SECONDS
            with tracker.optional():
                if not run:
                    run = TrackedRun(tracker, spec)
                    name_apart(run.client, run.id, run_name(spec.name, spec.settings))
                run.log_curves(records)
                if last and status == "FINISHED" and spec.is_system:
                    log_model(run, model, spec.made_from)
                run.mark(status)
                pause = SEND_SECONDS
            ended.wait(pause)

    def publish(so_far: list[Record]) -> None:
        records.extend(so_far[len(records) :])

    sender = Thread(target=send, daemon=True)
    sender.start()
    try:
        yield publish
        status = "FINISHED"
    except BaseException as error:
        status = "KILLED" if isinstance(error, StoppedError | KeyboardInterrupt) else "FAILED"
        raise
    finally:
        ended.set()
        sender.join()
