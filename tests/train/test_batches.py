import multiprocessing
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.bench.workload import random_model, random_rows
from rejoinder.store.schemas import EXAMPLES
from rejoinder.store.tables import pieces
from rejoinder.train.tasks.text_batches import Loader

ROWS, SIZE, STEPS = 1201, 4, 301  # over a pool, and a last step of one example


@pytest.fixture(scope="module")
def rows(settings):
    made = list(random_rows(ROWS, settings))
    made[5] |= {
        "history": [],
        "bank": [],
        "sentences": [made[5]["sentences"][0] | {"selected": []}],
    }
    return made


@pytest.fixture(scope="module")
def loader(rows, settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name, part, group in (("a", rows[:400], 70), ("b", [], 1), ("c", rows[400:], 300)):
        pq.write_table(pa.Table.from_pylist(part, EXAMPLES), folder / f"{name}.parquet", group)
    return Loader(pieces(folder), random_model(settings).encoding, SIZE, seed=1)


def targets(parts):
    real = (part.arrays["target"].tolist() for part in parts if part.share)
    return sorted(tuple(filter(None, row)) for row in chain(*real))


def test_an_epoch_has_each_example_once_and_the_next_has_another_order(loader, rows):
    steps = list(map(targets, loader.steps(0, 2 * STEPS)))
    expected = Counter(tuple(example.target) for example in loader.encoding(rows))
    assert Counter(chain(*steps[:STEPS])) == Counter(chain(*steps[STEPS:])) == expected
    assert steps[:STEPS] != steps[STEPS:]
    for start in (1, 254, 256, 270, STEPS - 1, STEPS, STEPS + 257):
        assert list(map(targets, loader.steps(start, start + 3))) == steps[start : start + 3]
    assert not list(loader.steps(7, 7))


@pytest.mark.parametrize(("ranks", "accumulate"), [(2, 1), (3, 1), (2, 2), (1, 3)])
def test_ranks_take_the_same_steps_and_divide_each(loader, ranks, accumulate):
    shards = [
        replace(loader, rank=rank, ranks=ranks, accumulate=accumulate).steps(0, STEPS)
        for rank in range(ranks)
    ]
    for whole, *divided in zip(loader.steps(0, STEPS), *shards, strict=True):
        assert [len(parts) for parts in divided] == [accumulate] * ranks
        assert targets(chain(*divided)) == targets(whole)
        assert sum(part.share for part in chain(*divided)) == pytest.approx(1)


def test_workers_change_nothing(loader):
    made = loader.steps(250, STEPS + 5, workers=2)
    assert list(map(targets, made)) == list(map(targets, loader.steps(250, STEPS + 5)))


def test_a_worker_that_cannot_read_says_so_and_ends(loader, tmp_path):
    gone = [piece._replace(path=tmp_path / "gone.parquet") for piece in loader.pieces]
    others = set(multiprocessing.active_children())  # joblib keeps its idle workers for a while
    with pytest.raises(FileNotFoundError, match=r"gone\.parquet") as raised:
        next(replace(loader, pieces=gone).steps(0, 1, workers=1))
    assert "Traceback" not in str(raised.value)
    assert set(multiprocessing.active_children()) <= others  # or the command would never exit


def test_lengths_are_found_without_encoding(loader, rows):
    examples = loader.encoding(rows)
    inputs, outputs = loader.encoding.lengths(pa.Table.from_pylist(rows, EXAMPLES))
    assert inputs == [len(example.source) for example in examples]
    assert outputs == [len(example.target) for example in examples]


def test_batches_are_of_like_lengths(loader):
    batches = [part.tensors for (part,) in loader.steps(0, STEPS)]
    for name in ("source", "target"):
        tensors = [batch[name] for batch in batches]
        assert sum(t.count_nonzero() for t in tensors) > 0.85 * sum(t.numel() for t in tensors)


def test_memory_does_not_grow_with_the_corpus(loader):
    def held(copies):
        longer, before = replace(loader, pieces=loader.pieces * copies), pa.total_allocated_bytes()
        tracemalloc.start()
        steps = longer.steps(0, longer.epoch_steps)
        arrow = max(pa.total_allocated_bytes() - before for _ in steps)
        python = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return arrow + python

    assert held(3) < 1.5 * held(1)
