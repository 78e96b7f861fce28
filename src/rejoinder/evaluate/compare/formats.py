"""A report as Markdown, LaTeX and CSV. Whatever a debate or a run's name holds stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from rejoinder.evaluate.compare.comparison import Report
from rejoinder.evaluate.compare.tables import Cell, Table, example_texts, overall
from rejoinder.text.cells import as_text, one_line

SCORE_COLUMNS = ("turns", "score", "value", "low", "high", "p", "sd")

_RUN_COLUMNS = ("system", "run_id", "data_fingerprint", "oracle")
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|~$#&]|<(?![\d.]+[),])")  # but for p<0.001)
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which the \\ of the row before would take
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "\N{EN DASH}": "--",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
    }
)


def markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = [f"> {_markdown_text(note)}" for note in notes]
    for table in tables:
        rule = ["---", *["--:" if table.numeric else "---"] * (len(table.headings) - 1)]
        rows = [[*map(_markdown_cell, row)] for row in table.rows]
        lines = [[*map(_markdown_text, table.headings)], rule, *rows]
        blocks.append(f"### {_markdown_text(table.title)}")
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
        blocks.append(_markdown_text(table.note))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_cell(cell: Cell) -> str:
    text = f"**{_markdown_text(cell.text)}**" if cell.best else _markdown_text(cell.text)
    return text + " " + _markdown_text(f"({', '.join(cell.details)})") if cell.details else text


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text))


def latex(tables: Sequence[Table], notes: Sequence[str], opening: str = "") -> str:
    """The notes go in each caption, as a table is often pasted alone, and `opening` in one."""
    blocks = ["% Needs \\usepackage{booktabs,longtable}"]
    for table in tables:
        columns = "r" * (len(table.headings) - 1) if table.numeric else r"p{0.62\linewidth}"
        title = table.title if table.title.endswith((".", "?", "!")) else f"{table.title}."
        lead = opening if table is tables[0] else ""
        caption = " ".join([title, lead, table.note, *(notes if table.of_runs else [])])
        lines = [
            r"{\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{l{columns}}}",
            rf"\caption{{{_latex_text(caption)}}} \\",
            r"\toprule",
            _latex_row(_stacked(_latex_text(heading).split()) for heading in table.headings),
            r"\midrule",
            *(_latex_row(map(_latex_cell, row)) for row in table.rows),
            r"\bottomrule",
            r"\end{longtable}}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _latex_cell(cell: Cell) -> str:
    details = [rf"{{\tiny {_latex_text(part)}}}" for part in cell.details]
    text = rf"\textbf{{{_latex_text(cell.text)}}}" if cell.best else _latex_text(cell.text)
    return _stacked([text, *details], "l" if cell.note else "r")


def _stacked(lines: Sequence[str], side: str = "r") -> str:
    text = r" \\ ".join(lines)
    stack = rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
    return stack if len(lines) > 1 else text


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX)


def scores_csv(report: Report) -> str:
    """A row for each run, length of history and score, with every digit."""
    rows = [
        [run["label"], *map(run.get, _RUN_COLUMNS), *row, len(run["seeds"]) or 1]
        for name, run in report["runs"].items()
        for row in score_rows(report, name)
    ]
    return _csv([["run", *_RUN_COLUMNS, *SCORE_COLUMNS, "seeds"], *rows])


def score_rows(report: Report, name: str) -> Iterator[list[object]]:
    for group in (overall(report, name), *report["by_history"][name]):
        for score, value in group["scores"].items():
            if not score.endswith("_p"):
                ends = group["intervals"].get(score, [None, None])
                p, spread = group["scores"].get(f"{score}_p"), group.get("spread", {}).get(score)
                yield [group["turns"], score, value, *ends, p, spread]


def examples_csv(report: Report) -> str:
    rows = [
        [example["sample_id"], example["title"], source, text]
        for example in report["examples"]
        for source, text in example_texts(report, example)
    ]
    return _csv([["sample_id", "title", "from", "text"], *rows])


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return text.getvalue()
