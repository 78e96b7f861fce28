"""A prepared root of a few invented rows, made without Spark, and a tiny planner's settings."""

from rejoinder.config.load import load_settings
from rejoinder.store.root import Outcome, Recipe, Root
from rejoinder.store.schemas import EXAMPLES, SPLITS, VOCABULARY
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import SPECIAL_TOKENS

WORDS = ["buses", "cars", "roads", "fares", "cost", "less", "more", "."]
TINY = [
    *(f"model.{size}=2" for size in ("encoder", "reader", "output")),
    *("model.layers=1", "model.dropout=0", "run.log_every=2", "train.precision=fp32"),
    *("train.batch_size=3", "train.epochs=2", "train.validate_every=4", "train.average_steps=3"),
    *("relevance.min_tokens=1", "relevance.projection=2", "relevance.epochs=1"),
]


def tiny_settings():
    return load_settings("smoke", None, TINY)


def _row(number):
    def words(step, count):
        return " ".join(WORDS[(number + step * at) % len(WORDS)] for at in range(count))

    return {
        "sample_id": str(number),
        "thread_id": str(number),
        "post": words(1, 3 + number % 4),
        "history": [{"speaker": 2, "tokens": words(3, 2)}] * (number % 2),
        "bank": [{"passage_id": "p", "tokens": words(5, 2)}],
        "sentences": [{"tokens": words(5, 2 + number % 3), "style": "claim", "selected": [0]}],
    }


def tiny_root(folder):
    """The root and its vocabulary, whose vectors freeze a network's embedding."""

    def examples(path):
        tally = Tally()
        for split in SPLITS:
            size = write_rows(path / "data" / split, map(_row, range(12)), EXAMPLES)
            tally.counted[f"{split}_examples"] = size
        return Outcome(tally.counted.total(), tally, {})

    def vocabulary(path):
        table = [
            {"id": n, "token": word, "target_count": 1, "vector": [n % 3 - 1.0, n / 10]}
            for n, word in enumerate([*SPECIAL_TOKENS, *WORDS])
        ]
        table[-1]["vector"] = None  # so this word's frozen vector is a random one
        return Outcome(write_rows(path / "data", table, VOCABULARY), Tally(), {})

    root = Root(folder)
    made = root.build(Recipe("examples", 1, {}), examples)
    return root, root.build(Recipe("vocabulary", 1, {}, [made]), vocabulary)
