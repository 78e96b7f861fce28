"""Points a local MLflow database at its root's new place, after the root was moved or copied.

This is the only code that touches MLflow's own tables. MLflow stores the absolute path of each
experiment's, run's and model's artifacts, and its API has no call that changes one. Without this,
`mlflow ui` would show a moved root's runs with no files, and a copy would write to the original.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

_ELSEWHERE = "artifact_location LIKE :ours AND artifact_location != :here"
_MOVED = f"SELECT experiment_id FROM experiments WHERE {_ELSEWHERE}"
_UPDATES = (
    "UPDATE runs SET artifact_uri = :here || '/' || run_uuid || '/artifacts' "
    f"WHERE experiment_id IN ({_MOVED})",
    "UPDATE model_versions SET storage_location = "
    "replace(storage_location, (SELECT artifact_location FROM experiments "
    f"WHERE {_ELSEWHERE}), :here)",
    "UPDATE logged_models SET artifact_location = :here || '/models/' || model_id || '/artifacts' "
    f"WHERE experiment_id IN ({_MOVED})",
    f"UPDATE experiments SET artifact_location = :here WHERE {_ELSEWHERE}",
)


def relocate_artifacts(database: Path, location: str) -> None:
    """Only experiments whose folder has the same name as `location` are ours to change."""
    places = {"ours": f"%/{location.rpartition('/')[2]}", "here": location}
    with closing(sqlite3.connect(database)) as connection, connection:
        has_tables = connection.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'runs'"
        ).fetchall()
        if has_tables and connection.execute(_MOVED, places).fetchall():
            for update in _UPDATES:
                connection.execute(update, places)
