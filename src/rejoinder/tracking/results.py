"""Adds a system's scores, tables and plots to its MLflow run."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from rejoinder.evaluate.compare.comparison import Report
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.evaluate.scores.registry import all_scores
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result, Root
from rejoinder.tracking.artifacts import write_artifacts
from rejoinder.tracking.metrics import read_metrics
from rejoinder.tracking.scored_runs import has_scorecard
from rejoinder.tracking.tracker import Tracker
from rejoinder.tracking.training import RunSpec, TrackedRun

_CARD_TAG = "rejoinder_scorecard"


def log_results(
    tracker: Tracker, root: Root, outputs: Result, card: Scorecard, report: Report
) -> None:
    """A trained system's run is the one that its training began, and gets any curves it lacks."""
    trained = [stage for stage in outputs.upstream if stage.startswith("models/")]
    model = root.source(outputs, trained[-1]) if trained else None
    made_from = (model or outputs).fingerprint
    spec = RunSpec(card.system, card.description, made_from, card.data, outputs.settings)
    run = TrackedRun(tracker, spec)
    run.log_curves(read_metrics(model.path) if model else [])
    _log_scorecard(run, card)
    _log_scores(run, report["systems"][card.system], report["baseline"])
    run.mark("FINISHED")


def _log_scores(run: TrackedRun, scores: Mapping[str, float], baseline: str | None) -> None:
    from mlflow.entities import Metric, RunTag

    # A p-value for every score would bury the scores themselves.
    tests = {f"{name}_p" for name, score in all_scores().items() if score.headline}
    logged, now = run.client.get_run(run.id).data.metrics, time.time()
    fresh = [
        Metric(name, value, int(now * 1000), 0)
        for name, value in scores.items()
        if logged.get(name) != value and (name in tests or not name.endswith("_p"))
    ]
    tags = {run.tracker.scored_tag: str(now)}
    if scores.keys() & tests:  # Otherwise, the run's p-values are from an earlier test.
        tags["tested_against"] = str(baseline)
    run.client.log_batch(run.id, fresh, tags=[RunTag(*tag) for tag in tags.items()])


def _log_scorecard(run: TrackedRun, card: Scorecard) -> None:
    """Logs the tables and plots that are made from it too, unless the run has them already."""
    content, tags = fingerprint(vars(card)), run.client.get_run(run.id).data.tags
    files = run.tracker.files(run.id)
    if tags.get(_CARD_TAG) == content and has_scorecard(files):
        return
    with TemporaryDirectory() as folder:
        tables = [{"path": n, "type": "table"} for n in write_artifacts(Path(folder), card)]
        files.log_artifacts(folder)
    run.client.set_tag(run.id, "mlflow.loggedArtifacts", json.dumps(tables))
    run.client.set_tag(run.id, _CARD_TAG, content)
