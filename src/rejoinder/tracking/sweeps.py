"""A sweep's own MLflow run, under which its trials are nested."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from rejoinder.evaluate.compare.labels import marked
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.store.ids import fingerprint
from rejoinder.tracking.scored_runs import PARENT_TAG
from rejoinder.tracking.tracker import SYSTEMS_EXPERIMENT, Tracker


class SweepRun:
    """It is made on first use. The same name and parameters always find the same run."""

    def __init__(self, tracker: Tracker, name: str, parameters: Mapping[str, Any]) -> None:
        self._tracker, self._name, self._parameters = tracker, name, parameters

    @cached_property
    def _id(self) -> str:
        key = fingerprint(self._name, self._parameters)
        client, run_id = self._tracker.run(SYSTEMS_EXPERIMENT, self._name, key, self._parameters)
        client.update_run(run_id, "RUNNING")
        return run_id

    def nest(self, run_id: str, card: Scorecard, varied: Sequence[str]) -> None:
        """A run that was made earlier, or by another sweep, moves here."""
        client, keys = self._tracker.client(), dict.fromkeys([*varied, *card.changed])
        client.set_tag(run_id, PARENT_TAG, self._id)
        client.update_run(run_id, name=marked(card.name, card.settings, keys))

    def end(self, status: str) -> None:
        with self._tracker.optional():
            self._tracker.client().set_terminated(self._id, status)
