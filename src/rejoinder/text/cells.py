"""Cells of a CSV file, which a spreadsheet must not run."""

_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROLS = ("\t", "\r", "\n")


def as_text(cell: str) -> str:
    """With an apostrophe before anything that could be read as a formula."""
    risky = cell.startswith(_CONTROLS) or cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell
