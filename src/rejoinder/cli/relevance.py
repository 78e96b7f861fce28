"""The command `relevance`."""

import json
from typing import Annotated, Literal

from typer import Option

from rejoinder.cli.options import DEFAULT_ROOT, AsJson, Assignments, Config, Preset, RootFolder

_ORDERS = {"model": "The model", "wrong_post": "With the wrong post", "random": "A random order"}


def relevance(
    root: RootFolder = DEFAULT_ROOT,
    negatives: Annotated[
        Literal["easy", "hard"],
        Option(case_sensitive=False, help="To train on: the least or the most similar replies."),
    ] = "easy",
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Train the topic relevance model, and print its MRR and P@1 beside a random order."""
    from rejoinder.context import continuing

    context = continuing(root, preset, config, assignments)
    vocabulary = context.root.require("vocabulary", "prepare")
    from rejoinder.train.tasks.relevance_task import train_relevance

    result = train_relevance(context.root, vocabulary, negatives, context.settings)
    pairs, tested = result.counted["test_pairs"], result.details["test"]
    if as_json:
        described = {"model": str(result.data), "negatives": negatives, "test_pairs": pairs}
        print(json.dumps(described | {"test": tested}, indent=2))
        return
    print(f"Trained on {negatives} negatives, and tested on {pairs:,} pairs.")
    for kind, orders in tested.items():
        print(f"\n{f'Among {kind} negatives':<22}{'MRR':>8}{'P@1':>8}")
        for order, label in _ORDERS.items():
            print(f"  {label:<20}{orders[order]['mrr']:>8.2f}{orders[order]['p_at_1']:>8.2f}")
    print(f"\nModel: {result.data}")
