"""A system's outputs beside the test samples that they answer."""

import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache

from rejoinder.config.switches import BORROWS_TARGETS
from rejoinder.evaluate.replies import target_tokens
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.store.root import Result
from rejoinder.store.schemas import STYLES, Row
from rejoinder.store.splits import read_examples, split_folder
from rejoinder.store.tables import read_rows
from rejoinder.text.tokens import holds, tokenized


def _planned(sentences: list[Row]) -> list[Row]:
    """A quote's style and phrases were found in it afterwards, and are no part of a plan."""
    return [sentence for sentence in sentences if sentence.get("kind") != "quote"]


def answered_samples(examples: Result, outputs: Result) -> list[Sample]:
    tokens = cache(tokenized)
    replies = {
        row["sample_id"]: (tokens(row["text"]), _planned(row["sentences"]))
        for row in read_rows(outputs.data, ["sample_id", "text", "sentences"])
    }
    columns = ["sample_id", "thread_id", "context_id", "depth", "post", "sentences"]
    targets: dict[str, list[str]] = defaultdict(list)
    samples = []
    for row in read_examples(split_folder(examples, "test"), columns):
        if row["sample_id"] not in replies and "test.debates" in outputs.settings:
            continue
        output, planned = replies[row["sample_id"]]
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
            output_styles=[s["style"] for s in planned if s["style"] in STYLES],
            phrases_said=[holds(tokens(s["text"]), p) for s in planned for p in s["phrases"] or ()],
        )
        samples.append(sample)
    return [*map(_unborrowed, samples)] if outputs.settings.get(BORROWS_TARGETS) else samples


def _unborrowed(sample: Sample) -> Sample:
    """A reply that is another sample's target must not be scored against itself."""
    own = sample.output.replace(" ", "")  # Tokens may split otherwise once they have been text.
    others = [t for t in sample.references if t == sample.target or t.replace(" ", "") != own]
    return replace(sample, references=others)
