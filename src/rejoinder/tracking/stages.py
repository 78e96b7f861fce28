"""One MLflow run for each result of a stage: its settings, counts and time."""

import time

from rejoinder.store.root import Result
from rejoinder.tracking.tracker import Tracker

EXPERIMENT = "rejoinder-stages"


def log_stage(tracker: Tracker, result: Result) -> None:
    key = f"{result.fingerprint} {result.finished}"
    settings = result.settings | {"fingerprint": result.fingerprint}
    with tracker.optional():
        client, run_id = tracker.run(EXPERIMENT, result.stage, key, settings, str(result.path))
        if client.get_run(run_id).info.status == "FINISHED":
            return
        from mlflow.entities import Metric

        values = {"rows": result.rows, "seconds": result.seconds}
        values |= {f"dropped/{name}": count for name, count in result.dropped.items()}
        # The others are named after words of the data, which MLflow may refuse.
        values |= {f"counted/{k}": count for k, count in result.counted.items() if k.isidentifier()}
        now = int(time.time() * 1000)
        client.log_batch(run_id, [Metric(name, value, now, 0) for name, value in values.items()])
        client.set_terminated(run_id)
