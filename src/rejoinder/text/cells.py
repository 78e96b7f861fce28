"""Text for a cell of a spreadsheet or a terminal, which must not obey it."""

_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROLS = ("\t", "\r", "\n")


def as_text(cell: str) -> str:
    """With an apostrophe before anything that could be read as a formula."""
    risky = cell.startswith(_CONTROLS) or cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def one_line(text: str) -> str:
    """Without control characters either, which a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
