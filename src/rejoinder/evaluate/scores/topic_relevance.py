"""A trained model's estimate that a reply is on the topic of its post."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rejoinder.evaluate.scores.groups import Group
from rejoinder.evaluate.scores.inputs import Sample
from rejoinder.evaluate.scores.scorer import ModelScorer, Score, Values
from rejoinder.store.root import Result


def relevance_scores(
    model: Result, posts: Sequence[str], replies: Sequence[str]
) -> NDArray[np.float64]:
    """The probability that each reply is on the topic of its post. An empty reply gets 0.

    `model` is a `relevance/...` stage, and the texts are tokens joined by spaces.
    """
    from rejoinder.models.relevance_model import load_relevance, questions  # Reports need no torch.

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


def _numbered(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct texts, and each text's place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(text, len(places)) for text in texts]
    return list(places), numbers


def _measure(samples: Sequence[Sample], model: Result) -> Values:
    posts, outputs = [s.post for s in samples], [s.output for s in samples]
    return {"relevance": relevance_scores(model, posts, outputs)}


_GROUP = Group("Topic relevance", "A trained model's estimate that a reply is on its post's topic.")

SCORER = ModelScorer(
    scores=(Score("relevance", "Relevance", _GROUP, digits=3),),
    # The model of easy negatives comes last, because it rewards a reply that says nothing.
    stages=("relevance/hard", "relevance/easy"),
    measure=_measure,
    version=0,
)
