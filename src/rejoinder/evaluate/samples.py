"""A system's outputs beside the test samples that they answer, and the scores of each pair."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from statistics import fmean

from rejoinder.evaluate.replies import target_tokens
from rejoinder.evaluate.scores.diversity import diversity
from rejoinder.evaluate.scores.meteor import meteor
from rejoinder.evaluate.scores.references import References
from rejoinder.evaluate.scores.rouge import rouge_l
from rejoinder.store.root import Result
from rejoinder.store.schemas import STYLES
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows
from rejoinder.text.tokens import tokenized


@dataclass(frozen=True)
class Sample:
    """Its texts are tokenised."""

    sample_id: str
    thread_id: str
    depth: int
    post: str
    target: str
    references: list[str]  # every target of the same post and history
    output: str
    target_styles: list[str]
    output_styles: list[str]  # empty for a system that plans none


def answered_samples(examples: Result, outputs: Result) -> list[Sample]:
    tokens = cache(tokenized)
    replies = {
        row["sample_id"]: (tokens(row["text"]), [s["style"] for s in row["sentences"]])
        for row in read_rows(outputs.data, ["sample_id", "text", "sentences"])
    }
    columns = ["sample_id", "thread_id", "context_id", "depth", "post", "sentences"]
    targets: dict[str, list[str]] = defaultdict(list)
    samples = []
    for row in read_rows(split_folder(examples, "test"), columns):
        if row["sample_id"] not in replies and "test.debates" in outputs.settings:
            continue
        output, styles = replies[row["sample_id"]]
        targets[row["context_id"]].append(target := target_tokens(row))
        sample = Sample(
            sample_id=row["sample_id"],
            thread_id=row["thread_id"],
            depth=row["depth"],
            post=sys.intern(row["post"]),
            target=target,
            references=targets[row["context_id"]],
            output=output,
            target_styles=[sentence["style"] for sentence in row["sentences"]],
            output_styles=[style for style in styles if style in STYLES],
        )
        samples.append(sample)
    return samples


def reference_sets(samples: Sequence[Sample]) -> dict[str, References]:
    """By the suffix of the scores that use them."""
    return {"": [s.references for s in samples], "_single": [[s.target] for s in samples]}


def sample_scores(samples: Sequence[Sample]) -> dict[str, Sequence[float]]:
    """Every score that is a mean over samples, with NaN where a sample has none.

    One that is added here gets its interval, its test and its place in every report.
    """
    outputs = [sample.output for sample in samples]
    scores = diversity(outputs) | _style_scores(samples)
    for suffix, references in reference_sets(samples).items():
        scores[f"rouge_l{suffix}"] = rouge_l(outputs, references)
        scores[f"meteor{suffix}"] = meteor(outputs, references)
    return scores


def _style_scores(samples: Sequence[Sample]) -> dict[str, Sequence[float]]:
    """Sentence by sentence against the target's styles, beside always planning the commonest."""
    counts = Counter(chain.from_iterable(sample.target_styles for sample in samples))
    commonest = max(STYLES, key=counts.__getitem__)

    def accuracy(planned: Sequence[str], sample: Sample) -> float:
        right = [
            ours == theirs for ours, theirs in zip(planned, sample.target_styles, strict=False)
        ]
        return 100 * fmean(right) if right else math.nan

    return {
        "style_accuracy": [accuracy(s.output_styles, s) for s in samples],
        "commonest_style_accuracy": [
            accuracy([commonest] * len(s.output_styles), s) for s in samples
        ],
    }
