"""Where a root's MLflow runs go: a server, or else a SQLite file. MLflow loads on first use."""

import json
import logging
import os
import shlex
import sqlite3
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from filelock import FileLock

from rejoinder.errors import UserError
from rejoinder.progress import warn
from rejoinder.store.ids import text_id
from rejoinder.store.paths import AnyPath, local_folder
from rejoinder.tracking.relocation import relocate_artifacts

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

SYSTEMS_EXPERIMENT = "rejoinder"
MODELS_EXPERIMENT = "rejoinder-models"

_ARTIFACTS = "mlflow-artifacts"
_KEY = "rejoinder_key"
_KIND = {"mlflow.experimentKind": "custom_model_development"}
_LOCAL_PAGE = "http://127.0.0.1:5000"
_MODEL_TRAINING = "workflowType=machine_learning"
_MAX_PARAMETER_CHARACTERS = 6000  # MLflow's limit
_CHECK_SERVER = "Check services.mlflow_url, MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
_REBUILD = "If it is damaged, move it away: `rejoinder evaluate` logs the current runs again."
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",  # or a model would take the working folder's uv.lock along
    # MLflow's own values would hold a job up for minutes when its server is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}


@dataclass(frozen=True)
class Tracker:
    root: AnyPath
    server: str = ""

    @property
    def uri(self) -> str:
        return self.server or f"sqlite:///{quote(str(self._database))}"

    @property
    def exists(self) -> bool:
        return bool(self.server) or self._database.exists()

    @property
    def scored_tag(self) -> str:
        """The tag that says when this root last scored a run. On a server, roots share runs."""
        return "rejoinder_scored" + (f"_{text_id(str(self.root))}" if self.server else "")

    def how_to_open(self) -> str:
        """The address of the systems' runs, after any command that must first serve them."""
        page = ""
        # The runs are logged before this is asked, so a failure here has been reported.
        with suppress(Exception):
            if experiment := self.client().get_experiment_by_name(SYSTEMS_EXPERIMENT):
                # Without its last part, MLflow opens its empty page for GenAI.
                page = f"/#/experiments/{experiment.experiment_id}/runs?{_MODEL_TRAINING}"
        if self.server:
            return self.server + page
        program = Path(sys.executable).with_name("mlflow")
        name = str(program) if program.exists() else "mlflow"
        command = shlex.join([name, "ui", "--backend-store-uri", self.uri])
        return f"{command}\nThen open {_LOCAL_PAGE}{page}"

    def client(self) -> "MlflowClient":
        _configure()
        from mlflow import MlflowClient

        logging.getLogger("alembic").setLevel(logging.WARNING)
        with self._lock():  # the first client makes the database
            if self._artifacts and self.exists:
                relocate_artifacts(self._database, self._artifacts)
            return MlflowClient(self.uri)

    def check(self) -> None:
        if self.server:
            with self.answering():
                self.client().search_experiments(max_results=1)

    @contextmanager
    def answering(self) -> Iterator[None]:
        """For work that cannot go on without MLflow."""
        _configure()
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import DatabaseError

        try:
            yield
        except (MlflowException, DatabaseError, sqlite3.DatabaseError) as error:
            remedy = _CHECK_SERVER if self.server else _REBUILD
            where = self.server or self._database
            raise UserError(f"Cannot use MLflow at {where}: {_reason(error)}. {remedy}") from error

    @contextmanager
    def optional(self) -> Iterator[None]:
        """For logging that must not end a long job. The next command sends what is missing."""
        try:
            yield
        except Exception as error:  # MLflow passes on those of its database and of boto3
            warn(f"Not logged to MLflow: {_reason(error)}. The next command will send it.")

    def run(
        self,
        experiment: str,
        name: str,
        key: str,
        settings: Mapping[str, Any],
        note: str = "",
        earlier_key: str = "",
    ) -> tuple["MlflowClient", str]:
        """The run with this key, made if need be, so that a rerun adds nothing twice.

        A run that has `earlier_key` is taken over, in place of making one.
        """
        client = self.client()
        from mlflow.entities import Param

        with self._lock():
            if known := client.get_experiment_by_name(experiment):
                experiment_id = known.experiment_id
                if known.lifecycle_stage == "deleted":  # MLflow keeps its name taken
                    client.restore_experiment(experiment_id)
            else:
                experiment_id = client.create_experiment(experiment, self._artifacts, _KIND)
        filters = (f"tags.{_KEY} = '{wanted}'" for wanted in (key, earlier_key) if wanted)
        if found := next(
            (run for f in filters for run in client.search_runs([experiment_id], f)), None
        ):
            run_id = found.info.run_id
            if found.data.tags[_KEY] != key:
                client.set_tag(run_id, _KEY, key)
        else:
            tags = {_KEY: key, "mlflow.note.content": note}
            run_id = client.create_run(experiment_id, tags=tags, run_name=name).info.run_id
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in settings.items()}
        parameters = [Param(k, text[:_MAX_PARAMETER_CHARACTERS]) for k, text in texts.items()]
        client.log_batch(run_id, params=parameters)
        return client, run_id

    def files(self, run_id: str) -> "ArtifactRepository":
        """A run's artifacts.

        The client's own calls cache their place by the run's id, which a root and its copy share.
        """
        location = self.client().get_run(run_id).info.artifact_uri
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(location, tracking_uri=self.uri)

    @property
    def _artifacts(self) -> str | None:
        """A server has its own place for them, since its experiments outlive any one root."""
        folder = self.root / _ARTIFACTS
        return None if self.server else folder.as_uri() if isinstance(folder, Path) else str(folder)

    @property
    def _database(self) -> Path:
        return local_folder(self.root) / "mlflow.db"

    def _lock(self) -> FileLock:
        return FileLock(local_folder(self.root) / ".mlflow.lock")


def _configure() -> None:
    """MLflow reads these when it is imported, so this must come first."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def _reason(error: Exception) -> str:
    return "no answer" if "Max retries" in str(error) else " ".join(str(error).split())[:200]
