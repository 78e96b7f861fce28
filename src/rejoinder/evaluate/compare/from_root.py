"""The scorecards of a root's own systems."""

from collections.abc import Mapping
from typing import cast

from rejoinder.evaluate.compare.scorecard import Scorecard, ShownReply
from rejoinder.evaluate.corpus import describe_corpus
from rejoinder.evaluate.replies import read_description
from rejoinder.evaluate.scoring import read_analysis
from rejoinder.store.root import Result, Root
from rejoinder.store.tables import rows_with

SOME_DEBATES = (
    "Only some test debates were answered (test.debates). The corpus's figures, and those of "
    "people's replies, are of them all."
)


def scorecards(root: Root, scores: Mapping[str, Result], notice: str) -> dict[str, Scorecard]:
    """`scores` are by system, and all of one examples table."""
    examples = root.source(next(iter(scores.values())), "examples")
    corpus = describe_corpus(root, examples)
    shown = [sample["sample_id"] for sample in corpus["examples"]]
    cards = {}
    for name, result in scores.items():
        outputs = root.source(result, f"outputs/{name}")
        replies = rows_with(outputs.data, "sample_id", shown)
        cards[name] = Scorecard(
            system=name,
            description=read_description(outputs).text,
            data=examples.fingerprint,
            settings=outputs.settings,
            scores=result.details,
            notice=f"{notice} {SOME_DEBATES * ('test.debates' in outputs.settings)}".strip(),
            unanswered=_unanswered(outputs),
            scored=result.finished,
            corpus=corpus,
            replies={reply.pop("sample_id"): cast(ShownReply, reply) for reply in replies},
            **read_analysis(result),
        )
    return cards


def _unanswered(outputs: Result) -> int:
    return sum(count for name, count in outputs.counted.items() if name.startswith("declined_"))
