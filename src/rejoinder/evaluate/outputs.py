"""Stage `outputs/<system>`: a system's replies to the test split."""

from collections.abc import Iterator, Mapping
from functools import cache

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import SystemConfig
from rejoinder.devices.world import World
from rejoinder.errors import UserError
from rejoinder.evaluate.likelihood import likelihood_counts, likelihood_scores
from rejoinder.evaluate.replies import described, output_row, write_description
from rejoinder.evaluate.requests import HeldOut
from rejoinder.models.vocabulary import read_vocabulary_table
from rejoinder.records import Reply
from rejoinder.retrieve.retriever import Retriever, open_retriever
from rejoinder.store.paths import AnyPath, remove_folder
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import OUTPUTS, Row
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally
from rejoinder.systems.networks import NetworkSystem
from rejoinder.systems.registry import source_digests, system_class
from rejoinder.systems.system import DeclinedError, Resources, System, answers


def generate_all(
    root: Root, sources: Mapping[SystemConfig, Result], settings: Settings, world: World
) -> list[Result]:
    """A trained system's source is its model, and any other's the examples."""
    return [_generate(root, config, source, settings, world) for config, source in sources.items()]


def _generate(
    root: Root, config: SystemConfig, source: Result, settings: Settings, world: World
) -> Result:
    kind = system_class(config)

    def work(folder: AnyPath) -> Outcome:
        if world.is_main:
            remove_folder(folder / "data")  # a killed attempt may have had more ranks
            write_description(folder, described(config))
        world.gather(None)
        examples = root.source(source, "examples") if kind.trained else source
        retriever = cache(lambda: _retriever(root, examples, config, settings))
        model = source if kind.trained else None
        system = kind(Resources(config, root, settings, retriever, model, str(world.device)))
        held_out = HeldOut(root, examples, system, world.rank, world.size)
        measured, own, tally = _likelihood(system, held_out, world), Tally(), Tally()
        written = write_rows(folder / "data", _rows(system, held_out, own), OUTPUTS, world.rank)
        for share in world.gather(own):
            tally.add(share)
        return Outcome(sum(world.gather(written)), tally, measured)

    chosen = config.identity | (flatten(settings, "test") if settings.test.debates else {})
    chosen |= kind.fingerprint_settings(settings)
    files = [*kind.fingerprint_files(settings), *source_digests(config)]
    recipe = Recipe(f"outputs/{config.name}", kind.version, chosen, [source], files)
    return world.build(root, recipe, work)


def _retriever(root: Root, examples: Result, config: SystemConfig, settings: Settings) -> Retriever:
    if "index" not in examples.upstream:
        raise UserError(f"{config.name} searches an index, and released examples have none.")
    return open_retriever(root, root.source(examples, "index"), settings)


def _rows(system: System, held_out: HeldOut, tally: Tally) -> Iterator[Row]:
    """A row for each sample. Where the system declines, its reply is empty and a note says why."""
    for samples, answer in zip(held_out.groups, answers(system, held_out.requests()), strict=True):
        reply = (
            answer if isinstance(answer, Reply) else Reply(system.name, "", notes=(str(answer),))
        )
        if isinstance(answer, DeclinedError):
            tally.counted[f"declined_{answer.reason}"] += len(samples)
        row = output_row(reply)
        yield from ({"sample_id": sample_id, **row} for sample_id in samples)


def _likelihood(system: System, held_out: HeldOut, world: World) -> dict[str, float]:
    """Only a network gives people's replies a probability."""
    resources, settings = system.resources, system.settings
    if not (isinstance(system, NetworkSystem) and resources.model):
        return {}
    unigram = read_vocabulary_table(
        resources.root.source(resources.model, "vocabulary").data
    ).unigram
    rows, size = held_out.examples("perplexity"), settings.run.decode_batch_on(world.device.type)
    counts = likelihood_counts(rows, system.model, unigram, settings.search, size)
    return likelihood_scores(world.gather(counts))
