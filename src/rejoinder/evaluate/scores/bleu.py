"""BLEU-2 by sacrebleu, as statistics that add up, so that any subset can be scored cheaply."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sacrebleu.metrics.bleu import BLEU

from rejoinder.evaluate.scores.groups import OVERLAP, SINGLE_OVERLAP
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.references import References, against_both, score_each
from rejoinder.evaluate.scores.scorer import Score, TextScorer, Values

Statistics = NDArray[np.int64]  # output and reference lengths, 1- and 2-gram matches and totals

_ORDER = 2


def bleu_statistics(outputs: Sequence[str], references: References) -> Statistics:
    """One row for each tokenised output. References may vary in number, and are never padded."""
    rows = score_each(_counter, outputs, references)
    return np.array(rows, dtype=np.int64).reshape(-1, 2 + 2 * _ORDER)


def _counter(references: Sequence[str]) -> Callable[[str], list[int]]:
    streams = [[text] for text in references]
    metric = BLEU(max_ngram_order=_ORDER, tokenize="none", force=True, references=streams)

    def count(output: str) -> list[int]:
        score = metric.corpus_score([output], None)
        return [score.sys_len, score.ref_len, *score.counts, *score.totals]

    return count


def bleu(summed: Statistics) -> float:
    """The corpus score, 0 to 100, from rows that have been added up."""
    return float(bleu_of_sums(summed))


def bleu_of_sums(sums: NDArray[Any]) -> NDArray[np.float64]:
    """sacrebleu's formula and its smoothing, on many corpora at once: [..., 6] to [...]."""
    length, reference_length, words, pairs, all_words, all_pairs = np.moveaxis(sums, -1, 0)
    precisions = (
        words / np.maximum(all_words, 1) * np.maximum(pairs, 0.5) / np.maximum(all_pairs, 1)
    )
    brevity = brevity_penalty(length, reference_length)
    return np.where(all_pairs > 0, 100 * brevity * np.sqrt(precisions), 0)


def brevity_penalty(length: ArrayLike, reference_length: ArrayLike) -> NDArray[np.float64]:
    ratio = np.divide(reference_length, np.maximum(length, 1))
    penalty: NDArray[np.float64] = np.exp(np.minimum(1 - ratio, 0))
    return penalty


def _measure(samples: Sequence[Sample]) -> Values:
    counts = against_both("bleu2", bleu_statistics, samples)
    has_history = np.array([[sample.depth > 0] for sample in samples])
    return counts | {
        "bleu2_history": counts["bleu2"] * has_history,
        "bleu2_history_single": counts["bleu2_single"] * has_history,
    }


_HISTORY = "BLEU-2 with history"

SCORER = TextScorer(
    scores=(
        Score("bleu2", "BLEU-2", OVERLAP, column="bleu"),
        Score("bleu2_history", _HISTORY, OVERLAP, headline_label="With history", is_subset=True),
        Score(
            "bleu2_single",
            "BLEU-2",
            SINGLE_OVERLAP,
            headline_label="BLEU-2 single",
            column="bleu_single",
        ),
        Score("bleu2_history_single", _HISTORY, SINGLE_OVERLAP, headline=False, is_subset=True),
    ),
    measure=_measure,
    version=0,
)
