"""Stage `scores/<system>`: every registered score of a system's outputs, with its interval."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rejoinder.evaluate.documents import Analysis, HistoryGroup
from rejoinder.evaluate.samples import answered_samples
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.registry import all_scores, scorers, versions
from rejoinder.evaluate.scores.scorer import JudgeScorer, ModelScorer, TextScorer, Values
from rejoinder.evaluate.significance import Sums, by_thread, intervals, mean_statistics, scores_of
from rejoinder.progress import bar
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import SCORES
from rejoinder.store.tables import read_rows, write_rows
from rejoinder.store.tally import Tally

VERSION = 2
LONG_HISTORY = 5  # Longer histories are scored together with those of this many turns.

_ANALYSIS = "analysis.json"


def score_system(
    root: Root,
    name: str,
    outputs: Result,
    models: Mapping[ModelScorer, Result] | None = None,
    judgements: Result | None = None,
) -> Result:
    """`models` has the trained model of each scorer that needs one and has one."""
    models = models or {}

    def work(folder: AnyPath) -> Outcome:
        with bar(f"{name}, scoring"):
            samples = answered_samples(root.source(outputs, "examples"), outputs)
            measured = [scorer.measure(samples) for scorer in scorers(TextScorer)]
            measured += [scorer.measure(samples, model) for scorer, model in models.items()]
            if judgements:
                measured.append(_judged(judgements, samples))
            scores = _analyse(samples, _checked(measured, len(samples)), folder)
        return Outcome(len(samples), Tally(), scores | outputs.details)

    upstream = [outputs, *models.values(), *([judgements] if judgements else [])]
    used = versions([*scorers(TextScorer), *models])
    return root.build(Recipe(f"scores/{name}", VERSION, used, upstream), work)


def read_analysis(scores: Result) -> Analysis:
    return cast(Analysis, read_document(scores.path / _ANALYSIS))


def _judged(judgements: Result, samples: Sequence[Sample]) -> dict[str, ArrayLike]:
    """Only one sample of a debate has them, so that each debate counts once."""
    rows = {row["sample_id"]: row for row in read_rows(judgements.data)}
    return {
        score.name: [rows.get(s.sample_id, {}).get(score.name, np.nan) for s in samples]
        for scorer in scorers(JudgeScorer)
        for score in scorer.scores
    }


def _checked(measured: Sequence[Values], samples: int) -> dict[str, NDArray[Any]]:
    """A mistake in a new score's module would otherwise show up far from its cause."""
    arrays = {name: np.asarray(column) for values in measured for name, column in values.items()}
    declared = all_scores()
    for name, array in arrays.items():
        if name not in declared:
            raise ValueError(f"The score {name} was measured, but no SCORER declares it.")
        if array.ndim and len(array) != samples:
            raise ValueError(f"The score {name} has {len(array)} values for {samples} samples.")
    return arrays


def _analyse(
    samples: Sequence[Sample], values: Mapping[str, NDArray[Any]], folder: AnyPath
) -> dict[str, float]:
    """Writes the analysis and the table, and returns the scores."""
    declared, thread_ids = all_scores(), np.array([sample.thread_id for sample in samples])
    statistics = {
        name: mean_statistics(array) if array.ndim == 1 else array
        for name, array in values.items()
        if array.ndim
    }
    whole = {name: rows for name, rows in statistics.items() if not declared[name].is_subset}
    threads = by_thread(statistics, thread_ids)
    analysis: Analysis = {
        "intervals": intervals(threads),
        "by_history": _by_history(whole, thread_ids, np.array([s.depth for s in samples])),
        "threads": {name: rows.tolist() for name, rows in threads.items()},
        "test_set": fingerprint(sorted((s.thread_id, s.sample_id, s.target) for s in samples)),
    }
    write_document(folder / _ANALYSIS, analysis)
    _write_table(folder / "data", samples, {declared[n].column or n: values[n] for n in whole})
    return scores_of(threads) | {n: float(array) for n, array in values.items() if not array.ndim}


def _by_history(
    statistics: Sums, threads: NDArray[Any], depths: NDArray[Any]
) -> list[HistoryGroup]:
    lengths, groups = np.minimum(depths, LONG_HISTORY), []
    for turns in np.unique(lengths).tolist():
        ours = lengths == turns
        sums = by_thread({name: rows[ours] for name, rows in statistics.items()}, threads[ours])
        groups.append(
            HistoryGroup(
                turns=f"{turns}+" if turns == LONG_HISTORY else str(turns),
                samples=int(ours.sum()),
                scores=scores_of(sums),
                intervals=intervals(sums),
            )
        )
    return groups


def _write_table(
    folder: AnyPath, samples: Sequence[Sample], values: Mapping[str, NDArray[Any]]
) -> None:
    """The columns of SCORES, then one for each score: a number or null, or a list of counts."""
    columns = {
        "sample_id": [sample.sample_id for sample in samples],
        "thread_id": [sample.thread_id for sample in samples],
        "depth": [sample.depth for sample in samples],
    }
    table = pa.table(columns, SCORES)
    for name, array in values.items():
        if array.ndim == 1:
            column = pa.array(array.astype(np.float64), from_pandas=True)
        else:
            column = pa.array(array.tolist(), pa.list_(pa.int64()))
        table = table.append_column(name, column)
    write_rows(folder, table.to_pylist(), table.schema)
