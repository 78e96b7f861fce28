"""One MLflow run for each system: its settings, curves, scores, tables and plots."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

from rejoinder.config.systems import System
from rejoinder.errors import StoppedError
from rejoinder.evaluate.compare.scorecard import Scorecard, has_scorecard, run_name
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result, Root
from rejoinder.store.tracker import SYSTEMS_EXPERIMENT, Tracker
from rejoinder.train.checkpoint import Record
from rejoinder.train.metrics import read_metrics

SEND_SECONDS = 5
RETRY_SECONDS = 300
# More would bury the scores.
LOGGED_TESTS = ("bleu2_p", "rouge_l_p", "meteor_p", "relevance_p", "opposition_p")

_SYSTEM_PARAMETERS = ("system.oracle", "system.start_from")
_CARD_TAG = "rejoinder_scorecard"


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
        marks = {key: settings[key] for key in _SYSTEM_PARAMETERS if settings.get(key)}
        self._tracker = tracker
        self._client, self._id = tracker.run(
            SYSTEMS_EXPERIMENT,
            run_name(system.name, settings),
            fingerprint(system.name, made_from, values),
            values | marks | {"system": system.name, "data_fingerprint": data},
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

    def log_scores(self, scores: Mapping[str, float], baseline: str | None) -> None:
        from mlflow.entities import Metric, RunTag

        logged, now = self._client.get_run(self._id).data.metrics, time.time()
        fresh = [
            Metric(name, value, int(now * 1000), 0)
            for name, value in scores.items()
            if logged.get(name) != value and (name in LOGGED_TESTS or not name.endswith("_p"))
        ]
        tags = {self._tracker.scored_tag: str(now)}
        if scores.keys() & LOGGED_TESTS:  # otherwise any that it has are from an earlier test
            tags["tested_against"] = str(baseline)
        self._client.log_batch(self._id, fresh, tags=[RunTag(*tag) for tag in tags.items()])

    def log_scorecard(self, card: Scorecard) -> None:
        """With the tables and plots that are made from it, unless the run has them already."""
        from rejoinder.evaluate.compare.artifacts import (
            write_artifacts,  # training needs no matplotlib
        )

        content, tags = fingerprint(vars(card)), self._client.get_run(self._id).data.tags
        files = self._tracker.files(self._id)
        if tags.get(_CARD_TAG) == content and has_scorecard(files):
            return
        with TemporaryDirectory() as folder:
            tables = [{"path": n, "type": "table"} for n in write_artifacts(Path(folder), card)]
            files.log_artifacts(folder)
        self._client.set_tag(self._id, "mlflow.loggedArtifacts", json.dumps(tables))
        self._client.set_tag(self._id, _CARD_TAG, content)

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
    tracker: Tracker,
    root: Root,
    system: System,
    outputs: Result,
    card: Scorecard,
    report: Mapping[str, Any],
) -> None:
    """Add a system's scores and scorecard to its run, and any curves that the run lacks."""
    model = root.source(outputs, f"models/{system.model}") if system.trained else None
    made_from = (model or outputs).fingerprint
    run = TrackedRun(tracker, system, made_from, report["data_fingerprint"], outputs.settings)
    run.log_curves(read_metrics(model.path) if model else [])
    run.log_scorecard(card)
    run.log_scores(report["systems"][system.name], report["baseline"])
    run.mark("FINISHED")
