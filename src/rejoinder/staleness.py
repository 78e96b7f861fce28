"""Which of a root's stored results a command means, and whether it is still up to date."""

from rejoinder.config.switches import DATA_SWITCHES_OFF, with_network_switches
from rejoinder.config.systems import load_system, system_name
from rejoinder.context import Context
from rejoinder.errors import UserError
from rejoinder.progress import say, warn
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import DATA_SECTIONS


class NoModelError(UserError):
    """A system lacks the trained model that a command asks for."""


def prepared(context: Context, stage: str) -> Result:
    """A Spark stage as it is, with a warning if `prepare` would make it otherwise."""
    result = context.root.require(stage, "prepare")
    sections = {*result.upstream, stage, "turns"}
    off = {k: v for k, v in DATA_SWITCHES_OFF.items() if k.partition(".")[0] in sections}
    used = off | result.settings
    if changed := context.root.outdated_by(result) + context.differences(used):
        warn(
            f"{', '.join(changed)} changed after {stage} was made, and it is used as it is. "
            "`rejoinder prepare`, given the inputs again, brings it up to date."
        )
    return result


def up_to_date(root: Root, stage: str, examples: Result) -> Result | None:
    """The stage's result, unless the examples, vocabulary or model behind it have been replaced."""
    result = root.current(stage)
    if not result:
        return None
    if replaced := replaced_stages(root, result) - {*examples.upstream}:
        warn(f"{stage} is left out: {', '.join(sorted(replaced))} changed after it was made.")
    return None if replaced else result


def replaced_stages(root: Root, result: Result) -> set[str]:
    """Those behind the result that have been redone, with any planner whose plans it took."""
    replaced = set(root.outdated_by(result))
    if (start := result.settings.get("system.start_from")) and load_system(start).plans:
        planner = root.current(f"models/{start}")
        if planner and planner.fingerprint != result.settings["pretraining.model"]:
            replaced.add(planner.stage)
    return replaced


def intended_model(context: Context, name: str) -> Result | None:
    """The system's latest model, unless the command gives settings of training.

    Then it is the stored model that has them, and otherwise comes nearest to the command's.
    """
    root = context.root
    latest = root.current(f"models/{name}")
    if not latest or not context.given.keys() & _own_settings(latest):
        return latest
    stored = [latest, *(m for m in root.results(latest.stage) if not root.outdated_by(m))]

    def distance(model: Result) -> tuple[int, int, int]:
        differing = context.differences(_own_settings(model))
        return len(contradicted(context, model)), len(root.outdated_by(model)), len(differing)

    model = min(stored, key=distance)
    for key, value in contradicted(context, model).items():
        used = f"{key}={value}"
        if context.given[key] == "--set":
            raise NoModelError(
                f"No model of {name} was trained with these settings: the nearest has {used}. "
                f"Give `rejoinder train {name}` the same ones."
            )
        # A file is often shared by all commands, while --set was given to `train` alone.
        say(f"{model.stage} has {used}, unlike {context.given[key]}.")
    return model


def contradicted(context: Context, result: Result) -> dict[str, object]:
    """What a model or its replies had, of the settings that the command gives otherwise."""
    used = _own_settings(result)
    return {key: used[key] for key in context.differences(used) if key in context.given}


def baseline_name(context: Context) -> str:
    """One that the command gives must be a system, or have replies in the root."""
    reference = context.settings.run.baseline
    name = system_name(reference)
    if "run.baseline" in context.given and not context.root.current(f"outputs/{name}"):
        load_system(reference)
    return name


def _own_settings(result: Result) -> dict[str, object]:
    used = with_network_switches(result.settings)
    return {k: v for k, v in used.items() if k.partition(".")[0] not in DATA_SECTIONS}
