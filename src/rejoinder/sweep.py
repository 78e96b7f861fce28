"""Trials: a grid of settings and seeds, or replies from elsewhere, each scored and logged."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rejoinder import workflow
from rejoinder.config.load import flatten
from rejoinder.config.systems import SystemConfig, load_systems
from rejoinder.context import Context
from rejoinder.errors import StoppedError, UserError
from rejoinder.evaluate.compare.comparison import Report, compare
from rejoinder.evaluate.compare.labels import assignments, labelled, marked
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.evaluate.compare.seeds import averaged, is_seed
from rejoinder.evaluate.imported import import_replies
from rejoinder.progress import say, warn
from rejoinder.staleness import prepared
from rejoinder.store.root import Result
from rejoinder.tracking.results import log_results
from rejoinder.tracking.sweeps import SweepRun
from rejoinder.tracking.tracker import Tracker


class Swept(NamedTuple):
    report: Report | None  # of the trials that ended well
    failed: list[str]  # the settings of each that did not
    mlflow: str  # how to open its runs


def sweep(trials: Sequence[Context], names: Sequence[str], varied: Sequence[str]) -> Swept:
    """The trials run in turn. Every stage is kept, so a second call goes on where one stopped.

    One that fails, as under too high a learning rate, does not stop the rest.
    """
    first = trials[0]
    systems = load_systems(names or first.settings.run.systems)
    examples = prepared(first, "examples")
    for trial in trials:
        workflow.check_pretrained_models(trial.settings, systems)
    labels = [", ".join(assignments(flatten(trial.settings), varied)) for trial in trials]
    chosen = flatten(first.settings)
    parameters = {key: chosen[key] for key in first.usual.differences(chosen) if _matters(key)}
    parameters |= {
        key: [*dict.fromkeys(flatten(t.settings)[key] for t in trials)] for key in varied
    }
    name = marked(f"sweep of {', '.join(system.name for system in systems)}", parameters, varied)
    tracker, cards, failed = _tracker(first), dict[str, Scorecard](), list[str]()
    parent = SweepRun(tracker, name, parameters | {"data_fingerprint": examples.fingerprint})
    with _ending(parent, failed):
        for number, (trial, label) in enumerate(zip(trials, labels, strict=True), start=1):
            say(f"Trial {number} of {len(trials)}: {label}", "bold")
            try:
                cards |= _run_trial(trial, systems, parent, varied)
            except UserError as error:
                warn(f"This trial failed. {error}")
                failed.append(label)
    if not cards:
        return Swept(None, failed, tracker.how_to_open())
    for key in (key for key in varied if not any(key in c.settings for c in cards.values())):
        warn(f"{key} changes none of these systems, so its values gave the same runs.")
    rows = labelled(averaged(list(cards.values()), everywhere=True))
    return Swept(compare(rows, None, first.settings.run.shuffles), failed, tracker.how_to_open())


def _matters(key: str) -> bool:
    """A sweep may go on under another engine or on another machine."""
    return not key.startswith(("engine.", "run.", "services.", "spark."))


@contextmanager
def _ending(parent: SweepRun, failed: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        parent.end("KILLED" if isinstance(error, StoppedError | KeyboardInterrupt) else "FAILED")
        raise
    parent.end("FAILED" if failed else "FINISHED")


def _run_trial(
    trial: Context, systems: Sequence[SystemConfig], parent: SweepRun, varied: Sequence[str]
) -> dict[str, Scorecard]:
    """By their replies' fingerprints: a system that no trial changes is one run."""
    for name in workflow.models_to_train(trial, systems):
        workflow.train(trial, name)
    made = workflow.generate(trial, [system.reference for system in systems])
    outputs = {system.name: result for system, result in zip(systems, made, strict=True)}
    cards = _logged(trial, outputs, parent, varied)
    return {outputs[name].fingerprint: card for name, card in cards.items()}


def import_system(context: Context, name: str, file: Path, seed: int | None) -> Report:
    """The seeds of one name are nested under one run, so `compare` averages them as a sweep's."""
    examples = prepared(context, "examples")
    result = import_replies(context.root, examples, name, file, context.settings, seed)
    name, data = result.settings["system.name"], {"data_fingerprint": examples.fingerprint}
    parent = None if seed is None else SweepRun(_tracker(context), f"seeds of {name}", data)
    cards = _logged(context, {name: result}, parent, [*filter(is_seed, result.settings)])
    if parent:
        parent.end("FINISHED")
    return compare(cards, None, 0)


def _logged(
    context: Context, outputs: Mapping[str, Result], parent: SweepRun | None, varied: Sequence[str]
) -> dict[str, Scorecard]:
    tracker, cards = _tracker(context), workflow.score(context, outputs)
    for name, card in cards.items():
        run_id = outputs[name].fingerprint  # which tells it apart, should MLflow be away
        with tracker.optional():
            run_id = log_results(tracker, context.root, outputs[name], card).id
            if parent:
                parent.nest(run_id, card, varied)
        cards[name] = replace(card, run_id=run_id)
    return cards


def _tracker(context: Context) -> Tracker:
    return Tracker(context.root.path, context.settings.services.mlflow_url)
