"""The filter of targets, against people's labels of whether a reply agrees with its comment."""

import time

from rejoinder.corpus.opposition import load_cues
from rejoinder.corpus.stance_pairs import read_labelled
from rejoinder.errors import UserError
from rejoinder.store.paths import AnyPath
from rejoinder.text.tokens import tokenized


def measure(file: AnyPath) -> dict[str, float]:
    """A whole reply stands for a paragraph, and none counts as following a quotation."""
    examples, cues = read_labelled(file), load_cues()
    started, kept = time.thread_time(), []
    for example in examples:
        tokens = tokenized(example.pair.text)
        if not cues.is_insulting(tokens) and cues.opposes(tokens, example.pair.claim):
            kept.append(example.stance)
    seconds = time.thread_time() - started
    against = sum(example.stance == "against" for example in examples)
    if not (kept and against):
        raise UserError(f"{file} needs replies that the filter keeps, and some labelled `against`.")
    return {
        "replies": len(examples),
        "share_against": against / len(examples),
        "kept": len(kept),
        "precision": kept.count("against") / len(kept),
        "recall": kept.count("against") / against,
        "kept_share_for": kept.count("for") / len(kept),
        "replies_per_s": len(examples) / seconds,
    }
