"""Topic relevance as a score for replies, and how well its model ranks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from rejoinder.models.relevance import load_relevance, questions
from rejoinder.store.root import Result


def relevance_scores(
    model: Result, posts: Sequence[str], replies: Sequence[str]
) -> NDArray[np.float64]:
    """The probability that each reply is on the topic of its post. An empty reply gets 0.

    `model` is a `relevance/...` stage, and the texts are tokens joined by spaces.
    """
    if len(posts) != len(replies):
        raise ValueError(f"{len(posts)} posts, but {len(replies)} replies")
    if not posts:
        return np.zeros(0)
    loaded = load_relevance(model.data)
    distinct_posts, post_of = _numbered(posts)
    distinct_replies, reply_of = _numbered(replies)
    asked = questions(
        loaded.lexicon, distinct_posts, distinct_replies, post_of, [[reply] for reply in reply_of]
    )
    probabilities = loaded.logits(asked)[:, 0].double().sigmoid().numpy()
    return np.where([bool(reply.strip()) for reply in replies], probabilities, 0.0)


def ranking_scores(logits: Tensor) -> dict[str, float]:
    """MRR and P@1, from 0 to 100, of [N, K] logits with the true reply first. A tie is a loss."""
    ranks = 1 + (~(logits[:, 1:] < logits[:, :1])).sum(1).double()
    return {
        "mrr": 100 * ranks.reciprocal().mean().item(),
        "p_at_1": 100 * (ranks == 1).double().mean().item(),
    }


def _numbered(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct texts, and each text's place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(text, len(places)) for text in texts]
    return list(places), numbers
