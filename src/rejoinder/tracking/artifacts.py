"""The files of one MLflow run: tables and plots for its page, and the scorecard for `compare`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rejoinder.evaluate.compare import plots
from rejoinder.evaluate.compare.comparison import compare
from rejoinder.evaluate.compare.formats import SCORE_COLUMNS, score_rows
from rejoinder.evaluate.compare.scorecard import Scorecard
from rejoinder.store.documents import write_document
from rejoinder.tracking.scored_runs import SCORECARD

_DIGITS = 3
_PLOTS = (plots.scores_by_history, plots.distinct_ngrams)


def write_artifacts(folder: Path, card: Scorecard) -> list[str]:
    """Gives the names of the tables. MLflow's comparison page looks in no folder."""
    alone = compare({card.system: card}, None, 0)
    write_document(folder / SCORECARD, vars(card))
    for plot in _PLOTS:
        if image := plots.render(plot, alone, "png"):
            (folder / f"{plot.__name__}.png").write_bytes(image)
    outputs = [
        [sample["sample_id"], sample["title"], sample["target"], reply["text"], json.dumps(plan)]
        for sample in alone["examples"]
        for reply in sample["replies"].values()
        for plan in [reply.get("keyphrases") or reply["sentences"]]
    ]
    scores = [
        [round(cell, _DIGITS) if isinstance(cell, float) else cell for cell in row[:-1]]
        for row in score_rows(alone, card.system)
    ]
    tables = {
        "sample_outputs.json": _table(["sample_id", "title", "target", "output", "plan"], outputs),
        "scores.json": _table(SCORE_COLUMNS[:-1], scores),
    }
    for name, text in tables.items():
        (folder / name).write_text(text, encoding="utf-8")
    return list(tables)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In MLflow's format. Its own `log_table` can only append."""
    return json.dumps({"columns": columns, "data": list(rows)})
