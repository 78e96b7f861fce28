"""The commands `evidence` and `stance`."""

import json
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

from typer import Argument

from rejoinder.cli.options import DEFAULT_ROOT, AsJson, Assignments, Config, RootFolder
from rejoinder.cli.terminal import citation, piped_opinion, show

PAIRS_AT_ONCE = 256


def evidence(
    opinion: Annotated[str, Argument(help="The view to weigh; - reads it from stdin.")],
    root: RootFolder = DEFAULT_ROOT,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """List the evidence against an opinion and for it, by point, with citations."""
    from rejoinder.reply import Replier

    opinion = piped_opinion() if opinion == "-" else opinion
    found = Replier(root, config=config, overrides=assignments or ()).evidence(opinion)
    sides = {"against": found.against, "for": found.supporting}
    if as_json:
        listed = {side: list(map(asdict, items)) for side, items in sides.items()}
        print(json.dumps(listed | {"notes": found.notes}, indent=2))
        return
    for side, items in sides.items():
        if not items:
            print(f"Nothing was found {side} it.\n")
        for point, own in groupby(items, key=lambda item: item.point):
            show(f"{side.capitalize()}: {point}")
            for item in own:
                show(item.text, f"  {item.confidence:.0%}  ")
                show(", ".join(filter(None, [citation(item), item.url])), " " * 7)
            print()
    show(" ".join(found.notes))


def stance(
    file: Annotated[str, Argument(help='JSON lines or a table, with "id", "claim" and "text".')],
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Label each text as for its claim, against it or neutral, in JSON lines."""
    from rejoinder.config.load import load_settings
    from rejoinder.corpus.stance_pairs import read_pairs
    from rejoinder.models.stance import LABELS
    from rejoinder.models.stance.model import stance_model
    from rejoinder.store.paths import parse_path
    from rejoinder.store.tables import chunked

    settings = load_settings("default", config, assignments or ())
    rows = list(read_pairs(parse_path("FILE", file)))  # a bad line is named before any is judged
    model = stance_model(settings.stance, settings.run.device)
    for some in chunked(rows, PAIRS_AT_ONCE):
        for (name, _), judged in zip(some, model.judge([pair for _, pair in some]), strict=True):
            numbers = dict(zip((*LABELS, "quality"), (round(n, 4) for n in judged), strict=True))
            print(json.dumps({"id": name, "stance": judged.label, **numbers}, default=str))
