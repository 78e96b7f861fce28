"""What a training run leaves."""

from rejoinder.tracking.metrics import read_metrics
from rejoinder.tracking.tracker import Tracker
from rejoinder.train.checkpoint import read_checkpoint


def last_weights(result):
    return read_checkpoint(result.path / "checkpoint.pt")["weights"]


def curves(result):
    """All but the timings, by step and name."""
    return {
        (record["step"], name): value
        for record in read_metrics(result.path)
        for name, value in record.items()
        if name not in ("time", "train_samples_per_s")
    }


def runs(root):
    client = Tracker(root).client()
    return client.search_runs([client.get_experiment_by_name("rejoinder").experiment_id])
