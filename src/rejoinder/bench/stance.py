"""A stance model's agreement with people's labels."""

import time
from collections.abc import Sequence
from random import Random

import numpy as np

from rejoinder.corpus.stance_pairs import Labelled, read_labelled
from rejoinder.errors import UserError
from rejoinder.evaluate.agreement import macro_f1
from rejoinder.models.stance import Stance
from rejoinder.models.stance.model import StanceModel
from rejoinder.store.paths import AnyPath


def measure(model: StanceModel, file: AnyPath, split: str, most: int) -> dict[str, float]:
    """`most` draws a seeded sample of the split, and 0 takes all of it."""
    every = read_labelled(file)
    if not (examples := [example for example in every if example.split == split]):
        raise UserError(f"{file} has no row whose `split` is {split}.")
    examples = Random(0).sample(examples, min(most or len(examples), len(examples)))
    started = time.perf_counter()
    judged = list(zip(examples, model.judge([example.pair for example in examples]), strict=True))
    speed = len(judged) / (time.perf_counter() - started)
    seen = {example.pair.text for example in every if example.split == "train"}
    return {"pairs": len(judged), "pairs_per_s": speed} | scores(judged, seen)


def scores(judged: Sequence[tuple[Labelled, Stance]], seen: set[str]) -> dict[str, float]:
    """`seen` are the texts of the training split, which some sets repeat under another claim."""
    labels: dict[str, Sequence[tuple[str, str]]] = {
        "macro_f1": [(example.stance, stance.label) for example, stance in judged],
        "macro_f1_unseen_texts": [
            (e.stance, s.label) for e, s in judged if e.pair.text not in seen
        ],
        # Of the texts that take a side, with the model made to choose one.
        "macro_f1_two_sides": [
            (example.stance, "for" if stance.supports >= stance.opposes else "against")
            for example, stance in judged
            if example.stance != "neutral"
        ],
    }
    found = {name: macro_f1(pairs) for name, pairs in labels.items() if pairs}
    rated = [(e.quality, stance.quality) for e, stance in judged if e.quality is not None]
    if len(rated) > 2:
        found["quality_correlation"] = float(np.corrcoef(np.array(rated).T)[0, 1])
    return found
