"""Interrupting a training run, and reading what it leaves."""

import signal

from rejoinder.tracking.metrics import read_metrics
from rejoinder.tracking.tracker import Tracker
from rejoinder.train.checkpoint import read_checkpoint
from rejoinder.train.engines import Engine


def before_step(monkeypatch, number, action):
    """Calls `action` with the engine before that step. Returns a list of the steps taken."""
    step, taken = Engine.step, []

    def watched(engine, parts):
        taken.append(parts)
        if len(taken) == number:
            action(engine)
        return step(engine, parts)

    monkeypatch.setattr(Engine, "step", watched)
    return taken


def crash(_engine):
    raise OSError("the power failed")


def terminate(_engine):
    signal.raise_signal(signal.SIGTERM)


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
