"""Tables for a terminal. One that is too wide is set in parts, so that no figure is cut."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from rejoinder.evaluate.compare.tables import Cell, Table
from rejoinder.text.cells import one_line

_GAP = 2


def plain_console(styled: bool | None = None) -> Console:
    """Debate text is printed as it is, never read as markup."""
    return Console(markup=False, emoji=False, highlight=False, force_terminal=styled)


def terminal(tables: Sequence[Table], notes: Sequence[str], styled: bool) -> str:
    """The notes come last, where the eye is when the printing ends."""
    console = plain_console(styled)
    with console.capture() as printed:
        for table in tables:
            console.print(one_line(table.title), style="bold")
            if table.note:
                console.print(table.note, style="dim")
            console.print(*grids(table, console.width), sep="")
        for note in notes:
            console.print(one_line(note))
    return printed.get()


def grids(table: Table, width: int) -> Iterator[Grid]:
    columns = [[_text(cell) for cell in column] for column in zip(*table.rows, strict=True)]
    headings = ["\n".join(heading.split()) for heading in table.headings]
    widths = [
        _GAP + max(len(line) for text in [heading, *column] for line in str(text).split("\n"))
        for heading, column in zip(headings, columns, strict=True)
    ]
    widths[0] = min(widths[0], width // 2)  # A long name wraps, where a figure cannot.
    parts = [[0, 1]]
    for at in range(2, len(columns)):
        if sum(widths[taken] for taken in parts[-1]) + widths[at] > width:
            parts.append([0])
        parts[-1].append(at)
    for part in parts:
        grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for at in part:
            figures = table.numeric and at > 0
            grid.add_column(
                headings[at],
                justify="right" if figures else "left",
                no_wrap=figures,
                overflow="fold",
            )
        for row in zip(*(columns[at] for at in part), strict=True):
            grid.add_row(*row)
        yield grid


def _text(cell: Cell) -> Text:
    test = f"{cell.p} " if cell.p else ""
    below = "".join(f"\n{line}" for line in (cell.interval, cell.note) if line)
    text = (f"*{cell.text}", "bold") if cell.best else one_line(cell.text)
    return Text.assemble((test, "dim"), text, (below, "dim"))
