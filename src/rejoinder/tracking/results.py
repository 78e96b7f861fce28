"""Adds a system's scores, tables and plots to its MLflow run."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rejoinder.evaluate.compare.comparison import Report
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.evaluate.scores.registry import all_scores
from rejoinder.store.ids import fingerprint
from rejoinder.store.root import Result, Root
from rejoinder.tracking.artifacts import write_artifacts
from rejoinder.tracking.metrics import read_metrics
from rejoinder.tracking.models import log_model
from rejoinder.tracking.names import name_apart
from rejoinder.tracking.scored_runs import has_scorecard
from rejoinder.tracking.tracker import Tracker
from rejoinder.tracking.training import RunSpec, TrackedRun

_BASELINE_TAG = "tested_against"
_CARD_TAG = "rejoinder_scorecard"


def log_results(tracker: Tracker, root: Root, outputs: Result, card: Scorecard) -> TrackedRun:
    """A trained system's run is the one that its training began, and gets whatever it lacks."""
    trained = [stage for stage in outputs.upstream if stage.startswith("models/")]
    model = root.source(outputs, trained[-1]) if trained else None
    made_from = (model or outputs).fingerprint
    spec = RunSpec(card.system, card.description, made_from, card.data, outputs.settings)
    run = TrackedRun(tracker, spec, replace(spec, settings=model.settings) if model else None)
    name_apart(run.client, run.id, card.name, card.changed)
    if model:
        run.log_curves(read_metrics(model.path))
    _log_scorecard(run, card)
    _log_metrics(run, card.scores)
    run.client.set_tag(run.id, tracker.scored_tag, str(time.time()))
    run.mark("FINISHED")
    if model:
        log_model(run, model.data, model.fingerprint)
    return run


def log_tests(run: TrackedRun, report: Report, name: str) -> None:
    """The p-values of the latest comparison. MLflow cannot delete a metric, so others turn NaN."""
    # A p-value for every score would bury the scores themselves.
    headlines = {f"{key}_p" for key, score in all_scores().items() if score.headline}
    tests = {key: p for key, p in report["systems"][name].items() if key in headlines}
    logged = run.client.get_run(run.id).data
    earlier = [key for key, p in logged.metrics.items() if key.endswith("_p") and not math.isnan(p)]
    _log_metrics(run, dict.fromkeys(earlier, math.nan) | tests)
    if tests and report["baseline"]:
        run.client.set_tag(run.id, _BASELINE_TAG, report["runs"][report["baseline"]]["label"])
    elif _BASELINE_TAG in logged.tags:
        run.client.delete_tag(run.id, _BASELINE_TAG)


def _log_metrics(run: TrackedRun, values: Mapping[str, float]) -> None:
    from mlflow.entities import Metric

    logged, now = run.client.get_run(run.id).data.metrics, int(time.time() * 1000)
    fresh = [
        Metric(key, value, now, 0) for key, value in values.items() if logged.get(key) != value
    ]
    run.client.log_batch(run.id, fresh)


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
