"""What the relevance model learns from: posts, their own replies, and replies to other posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rejoinder.config.setting_types import Negatives
from rejoinder.config.settings import RelevanceSettings
from rejoinder.errors import UserError
from rejoinder.evaluate.replies import target_tokens
from rejoinder.store.root import Result
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import read_rows
from rejoinder.store.tally import Tally

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Pairs:
    posts: list[str]  # one for each thread
    replies: list[str]
    post_of: Indices  # [N] the post that each reply answers


def read_pairs(examples: Result, split: str, settings: RelevanceSettings, tally: Tally) -> Pairs:
    """The split's targets of a fitting length. Its rows are in hash order, so a cut is a sample."""
    numbers: dict[str, int] = {}
    posts: list[str] = []
    replies: list[str] = []
    post_of = []
    for row in read_rows(split_folder(examples, split), ["thread_id", "post", "sentences"]):
        reply = target_tokens(row)
        if not settings.min_tokens <= len(reply.split()) <= settings.max_tokens:
            tally.dropped["target_length"] += 1
        elif len(replies) == settings.max_pairs:
            tally.dropped["past_max_pairs"] += 1
        else:
            if row["thread_id"] not in numbers:
                numbers[row["thread_id"]] = len(posts)
                posts.append(row["post"])
            replies.append(reply)
            post_of.append(numbers[row["thread_id"]])
    if len(posts) < 2:
        raise UserError(
            f"The relevance model needs two threads in each split with a target of "
            f"{settings.min_tokens} to {settings.max_tokens} tokens, and the {split} split has "
            f"{len(posts)}. Give more debates, or change relevance.min_tokens and "
            "relevance.max_tokens."
        )
    tally.counted[f"{split}_pairs"] = len(replies)
    return Pairs(posts, replies, np.array(post_of))


def candidates(
    pairs: Pairs, negatives: Negatives, settings: RelevanceSettings, random: np.random.Generator
) -> Indices:
    """[N, 1 + per_pair] Each reply, then those that it must outrank.

    Of a pool drawn from other posts, easy negatives are the furthest from the reply by Jaccard
    distance, and hard ones the nearest.
    """
    words = _word_sets(pairs.replies)
    sizes = np.count_nonzero(words, axis=1)
    in_reply = np.zeros(words.max() + 1, bool)
    chosen = np.empty((len(words), 1 + settings.per_pair), np.int64)
    for post in range(len(pairs.posts)):
        others = np.flatnonzero(pairs.post_of != post)
        for reply in np.flatnonzero(pairs.post_of == post):
            pool = random.choice(others, min(settings.pool, len(others)), replace=False)
            own = words[reply, : sizes[reply]]
            in_reply[own] = True
            shared = np.count_nonzero(in_reply[words[pool]], axis=1)
            in_reply[own] = False
            similarity = shared / (sizes[reply] + sizes[pool] - shared)
            order = np.argsort(similarity if negatives == "easy" else -similarity, kind="stable")
            # In a tiny split, a pool that is too small repeats.
            chosen[reply] = [reply, *np.resize(pool[order], settings.per_pair)]
    return chosen


def _word_sets(texts: Sequence[str]) -> NDArray[np.int32]:
    """[N, widest] Each text's distinct words, numbered from 1 and followed by zeros."""
    numbers: dict[str, int] = {}
    sets = [{numbers.setdefault(word, len(numbers) + 1) for word in text.split()} for text in texts]
    words = np.zeros((len(sets), max(map(len, sets))), np.int32)
    for row, found in zip(words, sets, strict=True):
        row[: len(found)] = list(found)
    return words
