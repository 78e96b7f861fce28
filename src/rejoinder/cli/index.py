"""The command `index`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument

from rejoinder.cli.options import DEFAULT_ROOT, AsJson, Assignments, Config, RootFolder
from rejoinder.cli.startup import skip_pandas


def index(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Files, folders or globs, local or s3://.")
    ],
    root: RootFolder = DEFAULT_ROOT,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Index documents to reply from, without Java. Run again, it reads only what changed."""
    from rejoinder.reply import indexing
    from rejoinder.text.cells import one_line

    skip_pandas()
    report = indexing.index(paths, root, config=config, overrides=assignments or ())
    if as_json:
        print(json.dumps(asdict(report), indent=2))
        return
    for file in report.files:
        if file.reason:
            print(one_line(f"{file.outcome.capitalize()} {file.path}: {file.reason}"))
    read = sum(file.outcome == "read" for file in report.files)
    print(f"Files read: {read:,} of {len(report.files):,}. Passages: {report.passages:,}.")
