"""One MLflow run for each system: its settings, curves, scores and sample outputs."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from rejoinder.config.systems import System
from rejoinder.errors import StoppedError
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result, Root
from rejoinder.store.tracker import Tracker
from rejoinder.train.checkpoint import Record
from rejoinder.train.metrics import read_metrics

EXPERIMENT = "rejoinder"
SEND_SECONDS = 5
RETRY_SECONDS = 300


class TrackedRun:
    def __init__(
        self,
        tracker: Tracker,
        system: System,
        made_from: str,
        data: str,
        settings: Mapping[str, Any],
    ) -> None:
        """`made_from` is the fingerprint of the system's model, or else of its outputs."""
        values = {k: v for k, v in settings.items() if not k.startswith("system.")}
        self._client, self._id = tracker.run(
            EXPERIMENT,
            system.name + (" (oracle)" if settings["retrieve.oracle"] else ""),
            fingerprint(system.name, made_from, values),
            values | {"system": system.name, "data_fingerprint": data},
            system.description,
        )
        steps = [metric.step for metric in self._client.get_metric_history(self._id, "train_loss")]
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
        self._client.log_batch(self._id, metrics)
        self._last_step = max([self._last_step, *(int(record["step"]) for record in fresh)])

    def log_scores(self, scores: Mapping[str, float], outputs: Sequence[Mapping[str, Any]]) -> None:
        from mlflow.entities import Metric

        logged, now = self._client.get_run(self._id).data.metrics, int(time.time() * 1000)
        fresh = [Metric(name, v, now, 0) for name, v in scores.items() if logged.get(name) != v]
        self._client.log_batch(self._id, fresh)
        if not self._client.list_artifacts(self._id):  # a table is appended to, not replaced
            table = {column: [row[column] for row in outputs] for column in outputs[0]}
            self._client.log_table(self._id, table, "sample_outputs.json")

    def mark(self, status: str) -> None:
        if self._client.get_run(self._id).info.status == status:
            return
        if status == "RUNNING":
            self._client.update_run(self._id, status)
        else:
            self._client.set_terminated(self._id, status)


@contextmanager
def live_curves(
    tracker: Tracker, connect: Callable[[], TrackedRun]
) -> Iterator[Callable[[list[Record]], None]]:
    """A function to give the records so far. A thread sends them, so MLflow never delays a step."""
    records: list[Record] = []
    status, ended = "RUNNING", Event()

    def send() -> None:
        run, last = None, False
        while not last:
            last, pause = ended.is_set(), RETRY_SECONDS
            with tracker.optional():
                run = run or connect()
                run.log_curves(records)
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


def log_results(
    tracker: Tracker, root: Root, system: System, outputs: Result, report: Mapping[str, Any]
) -> None:
    """Add a system's scores and sample outputs to its run, and any curves that the run lacks."""
    model = root.source(outputs, f"models/{system.model}") if system.trained else None
    made_from = (model or outputs).fingerprint
    run = TrackedRun(tracker, system, made_from, report["data_fingerprint"], outputs.settings)
    run.log_curves(read_metrics(model.path) if model else [])
    samples = [
        {column: example[column] for column in ("sample_id", "title", "target")}
        | {"output": example["replies"][system.name]["text"]}
        | {"plan": json.dumps(example["replies"][system.name]["sentences"])}
        for example in report["examples"]
    ]
    run.log_scores(report["systems"][system.name], samples)
    run.mark("FINISHED")
