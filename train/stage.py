"""A task as a stage of a root: trained unless it is up to date, tracked, and exported."""

from collections.abc import Callable
from contextlib import nullcontext

from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.tally import Tally
from rejoinder.tracking.tracker import Tracker
from rejoinder.tracking.training import live_curves
from rejoinder.train.loop import fit
from rejoinder.train.task import Task


def train_stage(
    root: Root, recipe: Recipe, world: World, new_task: Callable[[Tally], Task]
) -> Result:
    """`new_task` is called only if there is work to do. It counts what it drops in the tally."""

    def work(folder: AnyPath) -> Outcome:
        task = new_task(tally := Tally())
        if not task.examples:
            raise UserError(f"{task.name} has no examples to train on.")
        tracker = Tracker(root.path, task.settings.services.mlflow_url)
        run = task.mlflow_run(recipe) if world.is_main else None
        curves = live_curves(tracker, run, folder / "data") if run else nullcontext(lambda _: None)
        with curves as publish:
            progress = fit(task, folder, publish)
            publish(progress.records)
            if not world.is_main:
                return Outcome(task.examples, tally, {})  # only rank 0 writes the manifest
            task.export(folder / "data")
        parameters = sum(parameter.numel() for parameter in task.model.parameters())
        details = {"steps": progress.step, "parameters": parameters, "best": progress.best}
        return Outcome(task.examples, tally, details | task.details(progress.records))

    return world.build(root, recipe, work)
