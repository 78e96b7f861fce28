"""Stage `scores/<system>`: a system's outputs against the test targets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rejoinder.evaluate.samples import Sample, answered_samples, reference_sets, sample_scores
from rejoinder.evaluate.scores.bleu import bleu_statistics
from rejoinder.evaluate.scores.diversity import repeated_share
from rejoinder.evaluate.significance import Sums, by_thread, intervals, mean_statistics, scores_of
from rejoinder.progress import bar
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import JUDGED, SCORES, Row
from rejoinder.store.tables import read_rows, write_rows
from rejoinder.store.tally import Tally

VERSION = 2
LONG_HISTORY = 5  # turns; longer histories are scored together with these

_ANALYSIS = "analysis.json"


class Judge(NamedTuple):
    """A trained model, and its function from tokenised posts and replies to a score for each."""

    model: Result
    score: Callable[[Result, Sequence[str], Sequence[str]], ArrayLike]


def score_system(
    root: Root,
    name: str,
    outputs: Result,
    judges: Mapping[str, Judge] | None = None,
    judgements: Result | None = None,
) -> Result:
    """`judges` add scores, under their names, and `judgements` add theirs."""
    judges = judges or {}

    def work(folder: AnyPath) -> Outcome:
        with bar(f"{name}, scoring"):
            samples = answered_samples(root.source(outputs, "examples"), outputs)
            posts, texts = [s.post for s in samples], [s.output for s in samples]
            judged = {key: judge.score(judge.model, posts, texts) for key, judge in judges.items()}
            if judgements:
                judged |= _judged(judgements, samples)
            scores = _score(samples, {**sample_scores(samples), **judged}, folder)
        return Outcome(len(samples), Tally(), scores | outputs.details)

    models = [judge.model for judge in judges.values()] + ([judgements] if judgements else [])
    return root.build(Recipe(f"scores/{name}", VERSION, {}, [outputs, *models]), work)


def read_analysis(scores: Result) -> dict[str, Any]:
    """`intervals`, `by_history`, and for the randomisation test `threads` and `test_set`."""
    return read_document(scores.path / _ANALYSIS)


def _judged(judgements: Result, samples: Sequence[Sample]) -> dict[str, ArrayLike]:
    """Only one sample of a debate has them, so that each debate counts once."""
    rows = {row["sample_id"]: row for row in read_rows(judgements.data)}
    return {name: [rows.get(s.sample_id, {}).get(name, np.nan) for s in samples] for name in JUDGED}


def _score(
    samples: Sequence[Sample], values: Mapping[str, ArrayLike], folder: AnyPath
) -> dict[str, float]:
    """Unmarked names use every target of the same post and history; `_single`, the sample's."""
    outputs = [sample.output for sample in samples]
    thread_ids = [sample.thread_id for sample in samples]
    depths = np.array([sample.depth for sample in samples])
    counts = {k: bleu_statistics(outputs, texts) for k, texts in reference_sets(samples).items()}
    statistics = {f"bleu2{suffix}": rows for suffix, rows in counts.items()} | {
        name: mean_statistics(column) for name, column in values.items()
    }
    with_history = {f"bleu2_history{k}": rows * (depths[:, None] > 0) for k, rows in counts.items()}
    threads = by_thread(statistics | with_history, thread_ids)
    analysis = {
        "intervals": intervals(threads),
        "by_history": _by_history(statistics, np.array(thread_ids), depths),
        "threads": {name: rows.tolist() for name, rows in threads.items()},
        "test_set": fingerprint(sorted((s.thread_id, s.sample_id, s.target) for s in samples)),
    }
    write_document(folder / _ANALYSIS, analysis)
    _write_table(folder / "data", samples, counts, values)
    return scores_of(threads) | {"repeated": repeated_share(outputs, thread_ids)}


def _by_history(statistics: Sums, threads: NDArray[Any], depths: NDArray[Any]) -> list[Row]:
    lengths, groups = np.minimum(depths, LONG_HISTORY), []
    for turns in np.unique(lengths).tolist():
        ours = lengths == turns
        sums = by_thread({name: rows[ours] for name, rows in statistics.items()}, threads[ours])
        groups.append(
            {
                "turns": f"{turns}+" if turns == LONG_HISTORY else str(turns),
                "samples": int(ours.sum()),
                "scores": scores_of(sums),
                "intervals": intervals(sums),
            }
        )
    return groups


def _write_table(
    folder: AnyPath, samples: Sequence[Sample], counts: Sums, values: Mapping[str, ArrayLike]
) -> None:
    """SCORES, and a column for each score that is a mean."""
    columns = {f"bleu{suffix}": rows.tolist() for suffix, rows in counts.items()}
    for name, column in values.items():
        columns[name] = pa.array(np.asarray(column, np.float64), from_pandas=True).to_pylist()
    rows = (
        {"sample_id": sample.sample_id, "thread_id": sample.thread_id, "depth": sample.depth}
        | {name: column[at] for name, column in columns.items()}
        for at, sample in enumerate(samples)
    )
    write_rows(folder, rows, pa.schema([*SCORES, *((name, pa.float64()) for name in values)]))
