"""Finding scored runs in MLflow, and reading their scorecards."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rejoinder.errors import UserError, unknown
from rejoinder.evaluate.compare.scorecard import Scorecard, run_name
from rejoinder.evaluate.scores.registry import MAIN_SCORE
from rejoinder.store.documents import read_document
from rejoinder.tracking.tracker import SYSTEMS_EXPERIMENT, Tracker

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

SCORECARD = "comparison/scorecard.json"  # among a run's artifacts

_SHORTEST_ID = 4


@dataclass(frozen=True)
class Logged:
    tracker: Tracker
    run_id: str
    system: str
    name: str
    scored: float  # when
    in_root: bool  # a server also has other roots' runs
    outline: Scorecard  # what its parameters and metrics say

    def scorecard(self) -> Scorecard:
        with self.tracker.answering(), TemporaryDirectory() as folder:
            files = self.tracker.files(self.run_id)
            if not has_scorecard(files):
                return self.outline
            path = Path(files.download_artifacts(SCORECARD, folder))
            try:
                return replace(Scorecard(**read_document(path)), run_id=self.run_id)
            except (UserError, TypeError) as error:
                raise UserError(
                    f"{files.artifact_uri}/{SCORECARD} is damaged, or from a later release. "
                    "Upgrade rejoinder, or delete it and run `rejoinder evaluate`."
                ) from error


def has_scorecard(files: "ArtifactRepository") -> bool:
    return any(f.path == SCORECARD for f in files.list_artifacts(SCORECARD.rpartition("/")[0]))


def scored_runs(trackers: Sequence[Tracker]) -> list[Logged]:
    """The latest first."""
    runs = [_logged(tracker, run) for tracker in trackers for run in _runs(tracker)]
    if not runs:
        raise _none_scored(trackers[0])
    return sorted(runs, key=lambda run: -run.scored)


def latest_runs(runs: Sequence[Logged], order: Sequence[str]) -> list[Logged]:
    """Each root's latest of each system, and apart from it the latest with oracle evidence."""
    latest: dict[Tracker, dict[str, Logged]] = defaultdict(dict)
    for run in runs:
        if run.in_root:
            latest[run.tracker].setdefault(run.name, run)
    if not latest:
        raise _none_scored(runs[0].tracker)
    places = defaultdict(lambda: len(order), {system: at for at, system in enumerate(order)})
    ids = {run.run_id for named in latest.values() for run in named.values()}
    newest = {run.run_id: run for run in reversed(runs)}  # a root and its copy share ids
    chosen = [run for run in runs if run.run_id in ids and run is newest[run.run_id]]
    return sorted(chosen, key=lambda run: (places[run.system], run.name))


def find_run(runs: Sequence[Logged], wanted: str) -> Logged:
    """By the start of an id, or by a name: its latest run, preferring the root's own."""
    wanted = wanted.strip().lower()
    if named := [run for run in runs if wanted in (run.name, run.system)]:
        return min(named, key=lambda run: (not run.in_root, run.name != wanted))
    found = {run.run_id: run for run in reversed(runs) if run.run_id.startswith(wanted)}
    if len(wanted) < _SHORTEST_ID or not found:
        error = unknown("run", wanted, sorted({run.system for run in runs}))
        raise UserError(f"{error} Or give an id from `rejoinder compare --list`.")
    if len(found) > 1:
        raise UserError(f"{len(found)} runs have an id that starts with {wanted}. Give more of it.")
    return found.popitem()[1]


def _runs(tracker: Tracker) -> Iterator["Run"]:
    if not tracker.exists:
        raise _none_scored(tracker)
    with tracker.answering():
        client = tracker.client()
        experiment, token = client.get_experiment_by_name(SYSTEMS_EXPERIMENT), None
        while experiment:
            page = client.search_runs([experiment.experiment_id], page_token=token)
            yield from filter(_is_scored, page)
            if not (token := page.token):
                break


def _is_scored(run: "Run") -> bool:
    return (
        MAIN_SCORE in run.data.metrics and {"system", "data_fingerprint"} <= run.data.params.keys()
    )


def _logged(tracker: Tracker, run: "Run") -> Logged:
    parameters, tags = dict(run.data.params), run.data.tags
    system, data = parameters.pop("system"), parameters.pop("data_fingerprint")
    settings = {name: _value(text) for name, text in parameters.items()}
    scores = {
        name: value
        for name, value in run.data.metrics.items()
        if not name.startswith(("train_", "validation_")) and not name.endswith("_p")
    }
    description, run_id = tags.get("mlflow.note.content", ""), run.info.run_id
    return Logged(
        tracker=tracker,
        run_id=run_id,
        system=system,
        name=run_name(system, settings),
        scored=float(tags.get(tracker.scored_tag, (run.info.end_time or 0) / 1000)),
        in_root=not tracker.server or tracker.scored_tag in tags,
        outline=Scorecard(system, description, data, settings, scores, run_id),
    )


def _value(parameter: str) -> Any:
    try:
        return json.loads(parameter)
    except ValueError:
        return parameter


def _none_scored(tracker: Tracker) -> UserError:
    return UserError(
        f"MLflow holds no scored run of {tracker.root}. "
        "Check --root, or run `rejoinder evaluate` first."
    )
