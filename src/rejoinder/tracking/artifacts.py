"""The files of one MLflow run: tables and plots for its page, and the scorecard for `compare`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rejoinder.evaluate.compare import plots
from rejoinder.evaluate.compare.comparison import Example, compare
from rejoinder.evaluate.compare.formats import SCORE_COLUMNS, score_rows
from rejoinder.evaluate.compare.scorecard import Scorecard, ShownReply
from rejoinder.evaluate.compare.tables import speaker
from rejoinder.store.documents import write_document
from rejoinder.tracking.scored_runs import SCORECARD

_DIGITS = 3
_OUTPUT_COLUMNS = ("sample_id", "title", "post", "turn_answered", "target", "output", "plan")
_PLOTS = (plots.scores_by_history, plots.distinct_ngrams)


def write_artifacts(folder: Path, card: Scorecard) -> list[str]:
    """Gives the names of the tables. MLflow's comparison page looks in no folder."""
    alone = compare({card.system: card}, None, 0)
    write_document(folder / SCORECARD, vars(card))
    for plot in _PLOTS:
        if image := plots.render(plot, alone, "png"):
            (folder / f"{plot.__name__}.png").write_bytes(image)
    outputs = [
        [e["sample_id"], e["title"], e["post"], _answered(e), e["target"], own["text"], _plan(own)]
        for e in alone["examples"]
        for own in e["replies"].values()
    ]
    columns = SCORE_COLUMNS[: SCORE_COLUMNS.index("p")]  # The rest need other runs.
    scores = [
        [round(cell, _DIGITS) if isinstance(cell, float) else cell for cell in row[: len(columns)]]
        for row in score_rows(alone, card.system)
    ]
    tables = {
        "sample_outputs.json": _table(_OUTPUT_COLUMNS, outputs),
        "scores.json": _table(columns, scores),
    }
    for name, text in tables.items():
        (folder / name).write_text(text, encoding="utf-8")
    return list(tables)


def _answered(example: Example) -> str:
    """Empty where the reply is to the post itself."""
    return "".join(f"{speaker(turn)}: {turn['text']}" for turn in example["history"][-1:])


def _plan(reply: ShownReply) -> str:
    steps = (
        f"{number}. {sentence['style']}: {'; '.join(sentence['phrases']) or 'no phrases'}"
        for number, sentence in enumerate(reply["sentences"], start=1)
        if sentence["style"]
    )
    return "; ".join(reply.get("keyphrases") or ()) or "\n".join(steps)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In MLflow's format. Its own `log_table` can only append."""
    return json.dumps({"columns": columns, "data": list(rows)})
