"""Indexing documents from Python, as `rejoinder index` does."""

import os
from collections.abc import Iterable
from pathlib import Path

from rejoinder.context import indexing
from rejoinder.errors import UserError
from rejoinder.retrieve.indexing.report import IndexReport

PathLike = str | os.PathLike[str]


def index(
    paths: PathLike | Iterable[PathLike],
    root: PathLike = "rejoinder-out",
    *,
    config: PathLike | None = None,
    overrides: Iterable[str] = (),
) -> IndexReport:
    """Make these files, folders or globs the root's evidence, in place of what it had.

    Only the files that have changed since the last call are read. `config` and `overrides` are as
    the commands' --config and --set.
    """
    from rejoinder.retrieve.indexing.build import build

    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not (patterns := [os.fspath(path) for path in given]):
        raise UserError("There is nothing to index. Give a file, a folder or a glob.")
    assignments = [overrides] if isinstance(overrides, str) else [*overrides]
    context = indexing(os.fspath(root), Path(config) if config else None, assignments)
    report = build(context.root, patterns, context.settings)
    context.save_settings()
    return report
