"""A small root written without Spark or training, whose scores can be worked out by hand."""

from rejoinder.store.root import Outcome, Recipe
from rejoinder.store.schemas import EXAMPLES, OUTPUTS
from rejoinder.store.tables import write_rows
from rejoinder.store.tally import Tally
from rejoinder.tracking.metrics import write_metrics

THREADS = 12


def example(thread, number, depth, sentences, split="test"):
    return {
        "sample_id": f"t{thread}-{number}",
        "thread_id": f"t{thread}",
        "context_id": f"t{thread} at {depth}",
        "split": split,
        "query_source": "post" if split == "test" else "target",
        "depth": depth,
        "post": f"topic{thread} is good . it really is .",
        "passages": [],
        "bank": [{"tokens": "a phrase"}] * (2 if split == "test" else 5),
        "sentences": [
            {"tokens": tokens, "style": style, "selected": selected}
            for tokens, style, selected in sentences
        ],
    }


def held_out_rows(threads=THREADS):
    """In each thread two replies to the post, and one after seven turns."""
    return [
        row
        for n in range(threads)
        for row in (
            example(n, 0, 0, [(f"topic{n} is bad", "claim", [0]), ("so no", "filler", [0, 1])]),
            example(n, 1, 0, [("nobody wants that", "filler", [])]),
            example(n, 2, 7, [(f"you misread topic{n} again", "filler", [1])]),
        )
    ]


def stored_examples(root, threads=THREADS, oracle=False):
    trained = [example(99, n, 1, [("one two", "premise", [0, 1, 2])], "train") for n in range(4)]

    def work(folder):
        tally = Tally()
        for split, rows in (("train", trained), ("test", held_out_rows(threads))):
            tally.counted[f"{split}_examples"] = write_rows(folder / "data" / split, rows, EXAMPLES)
        return Outcome(tally.counted.total(), tally, {})

    return root.build(Recipe("examples", 1, {"retrieve.oracle": oracle}, files=[[threads]]), work)


def stored_outputs(root, system, reply, settings=None, styles=(), phrases=()):
    """`reply` makes a text from a row of the root's current examples."""
    source = root.current("examples")
    rows = [
        {
            "sample_id": row["sample_id"],
            "text": reply(row),
            "passage_ids": [],
            "sentences": [
                {"text": reply(row), "style": style, "phrases": phrases} for style in styles
            ],
        }
        for row in held_out_rows(source.counted["test_examples"] // 3)
    ]

    def train(folder):
        (folder / "data").mkdir()
        write_metrics(folder, [])
        return Outcome(0, Tally(), {})

    if system not in ("retrieval", "generic"):
        source = root.build(Recipe(f"models/{system}", 1, {}, [source]), train)
    return root.build(
        Recipe(f"outputs/{system}", 1, settings or {}, [source]),
        lambda folder: Outcome(write_rows(folder / "data", rows, OUTPUTS), Tally(), {}),
    )


def target(row):
    return " ".join(sentence["tokens"] for sentence in row["sentences"])
