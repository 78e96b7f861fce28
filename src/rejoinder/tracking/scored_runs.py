"""Finding scored runs in MLflow, and reading their scorecards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rejoinder.errors import UserError
from rejoinder.evaluate.compare.scorecard import Scorecard, run_name
from rejoinder.evaluate.scores.registry import MAIN_SCORE
from rejoinder.staleness import replaced_stages
from rejoinder.store.documents import read_document
from rejoinder.store.root import Root
from rejoinder.tracking.names import settings_of
from rejoinder.tracking.tracker import SYSTEMS_EXPERIMENT, Tracker

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

SCORECARD = "comparison/scorecard.json"  # among a run's artifacts
PARENT_TAG = "mlflow.parentRunId"

_KNOWN_WHEN_READ = ("run_id", "root", "sweep", "outdated_by")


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
            known = {name: getattr(self.outline, name) for name in _KNOWN_WHEN_READ}
            try:
                card = Scorecard(**read_document(path) | known)
                return replace(card, scored=card.scored or self.outline.scored)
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
        raise none_scored(trackers[0])
    return list(_with_staleness(sorted(runs, key=lambda run: -run.scored)))


def _with_staleness(runs: Sequence[Logged]) -> Iterator[Logged]:
    """A root's latest run of a system passes for its present state, so it must say if it is not.

    A sweep's runs are meant to outlast each other's models.
    """
    seen = set()
    for run in runs:
        root, latest = Root(run.tracker.root), run.in_root and (run.tracker, run.system) not in seen
        if latest:
            seen.add((run.tracker, run.system))
        scores = latest and not run.outline.sweep and root.current(f"scores/{run.system}")
        replaced = replaced_stages(root, scores) if scores else ()
        redone = sorted(stage for stage in replaced if stage.startswith(("models/", "outputs/")))
        yield replace(run, outline=replace(run.outline, outdated_by=redone))


def _runs(tracker: Tracker) -> Iterator["Run"]:
    if not tracker.exists:
        raise none_scored(tracker)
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
    parameters, tags = run.data.params, run.data.tags
    system, data = parameters["system"], parameters["data_fingerprint"]
    settings = settings_of(parameters)
    scores = {
        name: value
        for name, value in run.data.metrics.items()
        if not name.startswith(("train_", "validation_")) and not name.endswith("_p")
    }
    description, run_id = tags.get("mlflow.note.content", ""), run.info.run_id
    scored = float(tags.get(tracker.scored_tag, (run.info.end_time or 0) / 1000))
    outline = replace(
        Scorecard(system, description, data, settings, scores, run_id),
        scored=datetime.fromtimestamp(scored, UTC).isoformat(timespec="seconds"),
        root=str(tracker.root),
        sweep=tags.get(PARENT_TAG, ""),
    )
    return Logged(
        tracker=tracker,
        run_id=run_id,
        system=system,
        name=run_name(system, settings),
        scored=scored,
        in_root=not tracker.server or tracker.scored_tag in tags,
        outline=outline,
    )


def none_scored(tracker: Tracker) -> UserError:
    return UserError(
        f"MLflow holds no scored run of {tracker.root}. "
        "Check --root, or run `rejoinder evaluate` first."
    )
