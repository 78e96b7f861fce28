"""What each command runs, in order. Spark and torch load only in the steps that use them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rejoinder.config.files import shipped
from rejoinder.config.inputs import Inputs
from rejoinder.config.load import flatten
from rejoinder.config.setting_types import Negatives
from rejoinder.config.settings import Settings
from rejoinder.config.systems import SystemConfig, load_system, load_systems, system_name
from rejoinder.context import Context
from rejoinder.errors import UserError
from rejoinder.progress import say, warn
from rejoinder.staleness import (
    NoModelError,
    baseline_name,
    contradicted,
    intended_model,
    prepared,
    up_to_date,
)
from rejoinder.store.paths import AnyPath, parse_path
from rejoinder.store.root import Result, Root
from rejoinder.store.schemas import SPLITS
from rejoinder.store.splits import split_size
from rejoinder.systems.registry import system_class
from rejoinder.tracking.tracker import Tracker
from rejoinder.train.tasks import TASKS, trainer

if TYPE_CHECKING:
    from rejoinder.evaluate.compare.comparison import Report
    from rejoinder.evaluate.compare.scorecard import Scorecard
    from rejoinder.evaluate.scores.scorer import ModelScorer

DEMO_NOTICE = (
    "This is the demo data: a few model-written debates and articles. "
    "A model trained on it shows the mechanics only."
)
NO_HISTORY_NOTICE = (
    "These are released examples, which have no history: systems that would read it see the post "
    "and the bank alone."
)
JUDGING_NEGATIVES: tuple[Negatives, ...] = ("hard", "easy")


class Evaluation(NamedTuple):
    report: "Report"
    page: AnyPath  # report.html
    mlflow: str  # how to open its runs


def run(context: Context, inputs: Inputs, everything: bool = False) -> Evaluation:
    """`everything` adds the other systems of both papers, and the relevance models."""
    papers = [name for name in shipped("systems") if not load_system(name).extension]
    systems = load_systems([*context.settings.run.systems, *(papers if everything else ())])
    baseline_name(context)
    check_pretrained_models(context.settings, systems)
    vocabulary = prepare(context, inputs, "vocabulary")
    examples = context.root.source(vocabulary, "examples")
    models = models_to_train(context, systems)
    for split in SPLITS if models else ["test"]:
        split_size(examples, split)
    if everything:
        from rejoinder.train.tasks.relevance_task import train_relevance

        for negatives in JUDGING_NEGATIVES:
            train_relevance(context.root, vocabulary, negatives, context.settings)
    for name in models:
        train(context, name)
    generate(context, [system.reference for system in systems])
    return evaluate(context, [system.name for system in systems])


def models_to_train(context: Context, systems: Sequence[SystemConfig]) -> list[str]:
    """Those that others start from come first."""
    models = [system.model for system in systems if system_class(system).trained]
    here = [system for system in map(load_system, models) if not _other_root(context, system)]
    return list(dict.fromkeys([*filter(None, (system.start_from for system in here)), *models]))


def prepare(context: Context, inputs: Inputs, last: str) -> Result:
    from rejoinder.spark_jobs.pipeline import Pipeline
    from rejoinder.spark_jobs.session import own_session

    if inputs.is_demo:
        say(DEMO_NOTICE)
    with own_session():
        result = Pipeline(context.root, inputs, context.settings, last).run()
    context.save_settings()
    return result


def train(context: Context, name: str) -> Result:
    """Train a registered task, or else the network of a system."""
    if name.lower() not in TASKS:
        return _train_network(context, name)
    from rejoinder.devices.launch import launch

    return launch(partial(trainer(name.lower()), context.root, context.settings), context.settings)


def _train_network(context: Context, name: str) -> Result:
    system = load_system(name)
    if not system_class(system).trained:
        raise UserError(f"{system.name} needs no training. Run `rejoinder generate {name}`.")
    vocabulary, system = prepared(context, "vocabulary"), load_system(system.model)
    pretrained = _pretrained(context, system, vocabulary) if system.start_from else None
    from rejoinder.devices.launch import launch
    from rejoinder.train.tasks.text_task import train_system

    root, settings = context.root, context.settings
    job = partial(train_system, root, system, vocabulary, settings, pretrained=pretrained)
    return launch(job, settings)


def generate(context: Context, names: Sequence[str]) -> list[Result]:
    systems = load_systems(names or context.settings.run.systems)
    examples = prepared(context, "examples")
    sources = {}
    for system in systems:
        try:
            trained = system_class(system).trained
            sources[system] = _model(context, system, examples) if trained else examples
        except NoModelError as error:
            if names:
                raise
            warn(f"{error} Skipped.")
    from rejoinder.devices.launch import launch
    from rejoinder.evaluate.outputs import generate_all

    return launch(partial(generate_all, context.root, sources, context.settings), context.settings)


def _model(context: Context, system: SystemConfig, examples: Result) -> Result:
    """The one that the command means. It becomes the root's, as if it had just been trained."""
    root, stage = context.root, f"models/{system.model}"
    model = intended_model(context, system.model)
    if model and model != root.current(stage):
        root.make_current(model)
    if model := up_to_date(root, stage, examples):
        return model
    raise NoModelError(
        f"{system.name} has no up-to-date model: `rejoinder train {system.model}` makes one."
    )


def evaluate(context: Context, names: Sequence[str] = ()) -> Evaluation:
    root, baseline = context.root, baseline_name(context)
    examples = prepared(context, "examples")
    first = map(system_name, context.settings.run.systems)
    outputs = {
        name: result
        for name in names or dict.fromkeys([*first, *root.names("outputs")])
        if (result := up_to_date(root, f"outputs/{name}", examples))
    }
    if not outputs:
        raise UserError("No system has up-to-date replies. Run `rejoinder generate` first.")
    for result in outputs.values():
        if had := contradicted(context, result):
            used = ", ".join(f"{key}={value}" for key, value in had.items())
            warn(f"{result.stage} has {used}. `evaluate` scores the replies generated last.")
    from rejoinder.evaluate.compare.comparison import compare
    from rejoinder.evaluate.compare.report import write_report
    from rejoinder.tracking.results import log_results, log_tests

    cards = score(context, outputs)
    report = compare(cards, baseline, context.settings.run.shuffles)
    tracker = Tracker(root.path, context.settings.services.mlflow_url)
    with tracker.optional():
        for name, result in outputs.items():
            logged = log_results(tracker, root, result, cards[name])
            log_tests(logged, report, name)
            report["runs"][name]["run_id"] = logged.id
    return Evaluation(report, write_report(root.path, report), tracker.how_to_open())


def score(context: Context, outputs: Mapping[str, Result]) -> dict[str, "Scorecard"]:
    """`outputs` are by system, and all of one examples table."""
    from rejoinder.evaluate.compare.from_root import scorecards
    from rejoinder.evaluate.scoring import score_system

    root, usual = context.root, context.usual
    examples = root.source(next(iter(outputs.values())), "examples")
    models, judged = _scoring_models(root, examples), _judgements(context, outputs)
    scores = {
        name: score_system(root, name, result, models, judged.get(name))
        for name, result in outputs.items()
    }
    cards = scorecards(root, scores, data_notice(context, examples))
    for name, card in cards.items():
        own = {k: v for k, v in card.settings.items() if examples.settings.get(k) != v}
        cards[name] = replace(card, changed=usual.differences(own))
    return cards


def data_notice(context: Context, examples: Result) -> str:
    return DEMO_NOTICE * context.demo if examples.upstream else NO_HISTORY_NOTICE


def check_pretrained_models(settings: Settings, systems: Sequence[SystemConfig]) -> None:
    """Before the hours of work that come ahead of their use."""
    chosen = flatten(settings)
    models = {
        key: chosen[key] for system in systems for key in system_class(system).pretrained_models
    }
    if models or settings.judges.enabled:
        from rejoinder.evaluate.judging import judging_models
        from rejoinder.models.pretrained.loading import check_pretrained

        for system in systems if settings.judges.enabled else ():
            own = system_class(system).pretrained_models
            models |= judging_models(settings.judges, system.name, own, chosen)
        for setting, name in models.items():
            check_pretrained(setting, name)


def _other_root(context: Context, system: SystemConfig) -> str:
    """Only a 2018 system can start from a model with another vocabulary."""
    return "" if system.plans else context.settings.pretraining.root


def _pretrained(context: Context, system: SystemConfig, vocabulary: Result) -> Result:
    """The model that `system` starts from, in this root or in `pretraining.root`."""
    elsewhere = _other_root(context, system)
    root = Root(parse_path("pretraining.root", elsewhere)) if elsewhere else context.root
    stage = f"models/{system.start_from}"
    examples = context.root.source(vocabulary, "examples")
    result = root.current(stage) if elsewhere else up_to_date(root, stage, examples)
    if not result:
        otherwise = "" if system.plans else ", or set pretraining.root"
        raise UserError(
            f"{system.name} starts from a trained {system.start_from}, and {root.path} has none. "
            f"Run `rejoinder train {system.start_from}` there{otherwise}."
        )
    shares = ("samples.validation_share", "samples.test_share")
    if any(result.settings.get(key) != vocabulary.settings.get(key) for key in shares):
        warn(f"{result.path} split its threads otherwise, and may have seen this root's test ones.")
    return result


def _scoring_models(root: Root, examples: Result) -> dict["ModelScorer", Result]:
    from rejoinder.evaluate.scores.registry import scorers
    from rejoinder.evaluate.scores.scorer import ModelScorer

    models = {}
    for scorer in scorers(ModelScorer):
        ready = filter(None, (up_to_date(root, stage, examples) for stage in scorer.stages))
        if model := next(ready, None):
            say(f"{scorer.scores[0].label} is scored by {model.stage}.")
            models[scorer] = model
    return models


def _judgements(context: Context, outputs: Mapping[str, Result]) -> dict[str, Result]:
    if not context.settings.judges.enabled:
        return {}
    from rejoinder.devices.world import pick_device
    from rejoinder.evaluate.judges import Judges
    from rejoinder.evaluate.judging import judge_system

    judges = Judges(context.settings.judges, pick_device(context.settings.run.device))
    return {name: judge_system(context.root, name, own, judges) for name, own in outputs.items()}
