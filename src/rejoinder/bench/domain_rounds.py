"""The domain classifier, round by round, against posts coded by Priniski and Horne (2018).

POSTS is JSON lines of `id`, `title`, `selftext` and `sociomoral`.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rejoinder.config.inputs import Inputs
from rejoinder.config.load import load_settings
from rejoinder.sources.lines import read_lines
from rejoinder.spark_jobs.pipeline import Pipeline
from rejoinder.spark_jobs.session import own_session
from rejoinder.store.root import Root
from rejoinder.store.tables import read_rows


def measure(
    posts: str, abstracts: str, assignments: Sequence[str] = ()
) -> Iterator[dict[str, float]]:
    settings = load_settings(assignments=assignments)
    coded = [json.loads(line) for _, line in read_lines(Path(posts))]
    labels = {str(post["id"]): bool(post["sociomoral"]) for post in coded}
    with TemporaryDirectory() as folder, own_session():
        inputs = Inputs(debates=[posts], abstracts=[abstracts])
        rows = list(read_rows(Pipeline(Root(Path(folder)), inputs, settings, "domain").run().data))
    inside = np.array([labels[row["thread_id"]] for row in rows])
    for number, threshold in enumerate(settings.domain.thresholds, start=1):
        taken = np.array([0 < (row["round"] or 0) <= number for row in rows])
        probability = np.array([row["probabilities"][number - 1] for row in rows])
        margins = probability[inside, None] - probability[~inside]
        yield {
            "round": number,
            "threshold": threshold,
            "taken": int(taken.sum()),
            "precision": round(inside[taken].mean(), 3),
            "recall": round(taken[inside].mean(), 3),
            "auc": round(((np.sign(margins) + 1) / 2).mean(), 3),
        }
