"""A system's trained model as an MLflow model, which can be loaded, served and registered."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rejoinder.store.documents import FORMAT_VERSION
from rejoinder.store.paths import AnyPath, copy_folder

if TYPE_CHECKING:
    from rejoinder.tracking.training import TrackedRun

LOADER = "rejoinder.reply.mlflow_model"

_FINGERPRINT = "rejoinder_model"


def log_model(run: "TrackedRun", folder: AnyPath, fingerprint: str) -> None:
    """A model is logged once. Each run that used it has its address in the tag `model_uri`."""
    from mlflow.entities import LoggedModelOutput

    client = run.client
    experiment = client.get_run(run.id).info.experiment_id
    found = client.search_logged_models([experiment], f"tags.{_FINGERPRINT} = '{fingerprint}'")
    if found:
        model = found[0]
    else:
        model = client.create_logged_model(experiment, "model", run.id, {_FINGERPRINT: fingerprint})
        client.log_outputs(run.id, [LoggedModelOutput(model.model_id, 0)])
    if model.status != "READY":  # An upload that was cut short is made again.
        with TemporaryDirectory() as scratch:
            saved = _save(Path(scratch), folder, run, model.model_id)
            client.log_model_artifacts(model.model_id, str(saved))
        client.finalize_logged_model(model.model_id, "READY")
    client.set_tag(run.id, "model_uri", model.model_uri)


def _save(scratch: Path, folder: AnyPath, run: "TrackedRun", model_id: str) -> Path:
    from mlflow.models import Model
    from mlflow.pyfunc import save_model

    (weights := scratch / "model").mkdir()
    copy_folder(folder, weights)
    save_model(
        str(saved := scratch / "saved"),
        loader_module=LOADER,
        data_path=str(weights),
        mlflow_model=Model(run_id=run.id, model_id=model_id),
        # rejoinder is installed from its source, so MLflow must not fetch a namesake.
        pip_requirements=[],
        model_config={"root": str(run.tracker.root), "overrides": []},
        metadata={"format_version": FORMAT_VERSION},
    )
    return saved
