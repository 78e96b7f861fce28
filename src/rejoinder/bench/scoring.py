"""Time one system's scoring and randomisation test, at the size of the thesis's test split.

The texts are random words with Zipf's frequencies. No two outputs are equal, so no cache helps.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rejoinder.evaluate.scoring import read_analysis, score_system
from rejoinder.evaluate.significance import p_values
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import EXAMPLES, OUTPUTS, Row
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally

WORDS, MEAN_TOKENS = 50_000, 60  # thesis table 6.2
SAMPLES_IN_THREAD = 74  # table 6.1
MAX_REFERENCES = 100


def random_texts(seed: int) -> Iterator[str]:
    random = np.random.default_rng(seed)
    shares = np.cumsum(1 / np.arange(1, WORDS + 1))
    words = np.array([f"w{n // 3}{('', 's', 'ing')[n % 3]}" for n in range(WORDS)])
    while True:
        draws = random.random(20 + random.geometric(1 / (MEAN_TOKENS - 20)))
        yield " ".join(words[np.searchsorted(shares, draws * shares[-1])])


def example_rows(size: int) -> list[Row]:
    """Most debates have one reply and a few have very many, as in real forums."""
    random, texts = np.random.default_rng(0), random_texts(0)
    contexts = (n for n in count() for _ in range(min(random.zipf(2.1), MAX_REFERENCES)))
    return [
        {
            "sample_id": str(at),
            "thread_id": str(at // SAMPLES_IN_THREAD),
            "context_id": str(context),
            "depth": context % 7,
            "post": "",
            "sentences": [{"tokens": next(texts), "style": "filler", "selected": []}],
        }
        for at, context in enumerate(islice(contexts, size))
    ]


def stored_examples(root: Root, rows: list[Row]) -> Result:
    def work(folder: AnyPath) -> Outcome:
        tally = Tally()
        tally.counted["test_examples"] = write_rows(folder / "data" / "test", rows, EXAMPLES)
        return Outcome(len(rows), tally, {})

    return root.build(Recipe("examples", 1, {}), work)


def stored_outputs(root: Root, examples: Result, texts: Iterable[str]) -> Result:
    rows = (
        {"sample_id": str(at), "text": text, "sentences": [{"style": "claim"}]}
        for at, text in enumerate(islice(texts, examples.rows))
    )
    return root.build(
        Recipe("outputs/random", 1, {}, [examples]),
        lambda folder: Outcome(write_rows(folder / "data", rows, OUTPUTS), Tally(), {}),
    )


def measure(size: int, shuffles: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        root, rows = Root(Path(folder)), example_rows(size)
        outputs = stored_outputs(root, stored_examples(root, rows), random_texts(1))
        started, cpu_started = time.monotonic(), time.process_time()
        scores = score_system(root, "random", outputs)
        scored = time.monotonic()
        ours = {name: np.array(sums) for name, sums in read_analysis(scores)["threads"].items()}
        # The test costs the same against any baseline: this one has our threads in reverse.
        tested = p_values(ours, {name: sums[::-1] for name, sums in ours.items()}, shuffles)
        ended, cpu_ended = time.monotonic(), time.process_time()
    _, references = np.unique([row["context_id"] for row in rows], return_counts=True)
    return {
        "outputs": size,
        "references_per_output": round(float((references**2).sum() / size), 1),
        "shuffles": shuffles,
        "scores_tested": len(tested),
        "scoring_seconds": round(scored - started, 1),
        "test_seconds": round(ended - scored, 1),
        "seconds": round(ended - started, 1),
        "cpu_seconds": round(cpu_ended - cpu_started, 1),
    }
