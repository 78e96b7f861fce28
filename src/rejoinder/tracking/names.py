"""The names under which MLflow lists runs. No two should have the same."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rejoinder.evaluate.compare.labels import SHORT_ID, differing, marked

if TYPE_CHECKING:
    from mlflow import MlflowClient

_GIVEN = "rejoinder_name"


def name_apart(client: "MlflowClient", run_id: str, name: str, changed: Sequence[str] = ()) -> None:
    """With the `changed` settings, and those in which it differs from a run of the same name.

    A run that a sweep or a person has renamed keeps that name.
    """
    run = client.get_run(run_id)
    if run.info.run_name != run.data.tags.get(_GIVEN, name):
        return
    settings, keys = settings_of(run.data.params), list(changed)
    earlier = f"attributes.start_time < {run.info.start_time}"
    found = client.search_runs([run.info.experiment_id], f"{earlier} AND {_alike(run.data.params)}")
    taken = {other.info.run_name: settings_of(other.data.params) for other in found}
    while (wanted := marked(name, settings, keys)) in taken:
        if not (more := [k for k in differing([settings, taken[wanted]]) if k not in keys]):
            wanted = marked(name, settings, keys, run_id[:SHORT_ID])
            break
        keys += more
    if wanted != run.info.run_name:
        client.update_run(run_id, name=wanted)
        client.set_tag(run_id, _GIVEN, wanted)


def _alike(parameters: Mapping[str, str]) -> str:
    kind = "system" if "system" in parameters else "task"
    return f"params.{kind} = '{parameters[kind]}'"


def settings_of(parameters: Mapping[str, str]) -> dict[str, Any]:
    """MLflow keeps each value as text."""
    return {key: _value(text) for key, text in parameters.items() if "." in key}


def _value(parameter: str) -> Any:
    try:
        return json.loads(parameter)
    except ValueError:
        return parameter
