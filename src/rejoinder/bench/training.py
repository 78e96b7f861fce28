"""`bench train`: our loader and step, the baseline's, and the device's peak."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rejoinder.bench.baseline import UsualPlanner
from rejoinder.bench.machine import clock, device_name, matmul_peak, peak_memory_gb
from rejoinder.bench.workload import random_model, random_rows, useful_operations
from rejoinder.config.settings import ModelSettings, Settings
from rejoinder.devices.launch import in_new_processes
from rejoinder.devices.precision import DTYPES, pick_precision
from rejoinder.devices.world import World, pick_device
from rejoinder.models.batch import POOL_BATCHES, Batch, collate
from rejoinder.models.folder import Model
from rejoinder.progress import say
from rejoinder.store.schemas import EXAMPLES
from rejoinder.store.splits import read_examples
from rejoinder.store.tables import chunked, write_rows
from rejoinder.train.engines import Engine
from rejoinder.train.loop import new_engine
from rejoinder.train.parts import Part
from rejoinder.train.tasks.text_batches import loader_workers, rank_loader
from rejoinder.train.tasks.text_task import TextObjective

WARM_STEPS = {"cpu": 1, "cuda": 10}
THESIS_EPOCH = 625_717  # samples


@dataclass(frozen=True)
class Timing:
    steps: int
    seconds: float
    waited: float  # for data
    operations: int
    memory_gb: float


def bench_training(settings: Settings, seconds: float) -> dict[str, Any]:
    """Each path runs in processes of its own, so that neither's memory counts for the other."""
    device, devices = pick_device(settings.run.device), settings.engine.devices
    precision = pick_precision(settings.train.precision, device)
    with TemporaryDirectory() as temporary:
        folder, count = Path(temporary), POOL_BATCHES * settings.train.batch_size
        write_rows(folder, random_rows(count, settings), EXAMPLES)
        say(f"Timing our path, then the baseline, for {seconds:g} s each.")
        ours, usual = (
            in_new_processes(partial(path, folder, settings, seconds), device.type, ranks)
            for path, ranks in ((_time_ours, devices), (_time_baseline, 1))
        )
        model = random_model(settings)
        loader = rank_loader(folder, model.encoding, settings, World(device))
        per_sample = sum(_operations(s, model) for s in loader.steps(0, loader.epoch_steps)) / count
        # A new one has read nothing yet, but Arrow's lazy imports are done.
        loader = rank_loader(folder, model.encoding, settings, World(device))
        started = time.perf_counter()
        loaded = sum(
            len(p.arrays["source"]) for step in loader.steps(0, loader.epoch_steps) for p in step
        )
        loader_rate = loaded / (time.perf_counter() - started)
    peak = matmul_peak(device, DTYPES[precision]) * (devices if device.type == "cuda" else 1)
    # Batches differ in length, so a rate is the work done over the work of an average sample.
    rate, usual_rate = (t.operations / t.seconds / per_sample for t in (ours, usual))
    return {
        "device": device_name(device),
        "devices": devices,
        "precision": precision,
        "batch_size": settings.train.batch_size,
        "trained_parameters": sum(p.numel() for p in model.network.parameters() if p.requires_grad),
        "steps": ours.steps,
        "samples_per_s": rate,
        "thesis_epoch_minutes": THESIS_EPOCH / rate / 60,
        "memory_gb": ours.memory_gb,
        "baseline_steps": usual.steps,
        "baseline_samples_per_s": usual_rate,
        "baseline_memory_gb": usual.memory_gb,
        "speedup": rate / usual_rate,
        "useful_gflops": rate * per_sample / 1e9,
        "peak_gflops": peak / 1e9,
        "share_of_peak": rate * per_sample / peak,
        "data_wait_share": ours.waited / ours.seconds,
        "loader_samples_per_s": loader_rate,
    }


def _time_ours(folder: Path, settings: Settings, seconds: float, world: World) -> Timing:
    model = random_model(settings)
    objective = TextObjective(model.network.to(world.device), settings)
    engine = new_engine(objective, settings.engine, world)
    loader = rank_loader(folder, model.encoding, settings, world)
    with closing(loader.steps(0, 2**31, loader_workers(settings, world))) as steps:
        return _timed(engine, model, steps, seconds)


def _time_baseline(folder: Path, settings: Settings, seconds: float, world: World) -> Timing:
    """In fp32, on batches in the table's order, made beforehand."""
    model = random_model(settings, UsualPlanner)
    exact = replace(settings, train=replace(settings.train, precision="fp32"))
    engine = Engine(TextObjective(model.network.to(world.device), exact), exact.engine, world)
    rows = read_examples(folder, model.encoding.columns)
    batches = map(model.encoding, chunked(rows, settings.train.batch_size))
    steps = [[Part.of(collate(examples).tensors, 1.0)] for examples in batches]
    return _timed(engine, model, cycle(steps), seconds)


def _timed(engine: Engine, model: Model, steps: Iterator[list[Part]], seconds: float) -> Timing:
    world = engine.world
    for parts in islice(steps, WARM_STEPS[world.device.type]):
        engine.step(parts)
    count, waited, operations, started = 0, 0.0, 0, clock(world.device)
    while not count or not world.any(time.perf_counter() - started > seconds)[0]:
        asked = time.perf_counter()
        parts = next(steps)
        waited += time.perf_counter() - asked
        engine.step(parts)
        count, operations = count + 1, operations + _operations(parts, model)
    elapsed = clock(world.device) - started
    return Timing(
        count, elapsed, waited, sum(world.gather(operations)), peak_memory_gb(world.device)
    )


def _operations(parts: Iterable[Part], model: Model) -> int:
    sizes, words = model.network.settings, len(model.encoding.vocabulary)
    assert isinstance(sizes, ModelSettings)
    return sum(int(useful_operations(Batch.of(part.tensors), sizes, words).sum()) for part in parts)
