"""The commands under `rate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from rejoinder.cli.options import DEFAULT_ROOT, AsJson, Assignments, Config, Host, Port, RootFolder
from rejoinder.errors import UserError

DEFAULT_STUDY = "default"

rate = Typer(rich_markup_mode=None, subcommand_metavar="[COMMAND [ARGS]...]")

StudyName = Annotated[str, Option(metavar="NAME", help="A root can hold several studies.")]
Systems = Annotated[
    list[str] | None,
    Option(
        "--system",
        metavar="NAME",
        help="For a new study; repeatable. By default, all with replies but generic and oracles.",
    ),
]
Threads = Annotated[
    int | None, Option(min=1, metavar="N", help="For a new study. By default 43, as in the thesis.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Picks a new study's threads. By default 1.")]


@rate.callback(invoke_without_command=True)
def page(
    context: Context,
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    systems: Systems = None,
    threads: Threads = None,
    seed: Seed = None,
    host: Host = "127.0.0.1",
    port: Port = 8072,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Have people rate the systems' replies, blind. With no command, serve the rating page."""
    if command := context.invoked_subcommand:
        sources = filter(None, map(context.get_parameter_source, context.params))
        if any(source.name == "COMMANDLINE" for source in sources):
            raise UserError(f"Options go after the command: `rejoinder rate {command} --root ...`.")
        return
    from rejoinder.cli.rate_study import open_study
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.ratings import Ratings
    from rejoinder.progress import say
    from rejoinder.web.rating import rating_pages
    from rejoinder.web.server import address, listen

    folder, drawn = open_study(inspecting(root, config, assignments), study, systems, threads, seed)
    server = listen(rating_pages(drawn, Ratings(folder)), host, port)
    say(f"Ratings are saved in {folder}. Ctrl-C stops the page, which is at:")
    print(address(server), flush=True)
    server.serve_forever()


@rate.command()
def export(
    file: Annotated[Path, Argument(help="A new file: a workbook if it is .xlsx, or else CSV.")],
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    raters: Annotated[
        list[str] | None,
        Option("--rater", metavar="NAME", help="Rows for this rater, shuffled anew; repeatable."),
    ] = None,
    systems: Systems = None,
    threads: Threads = None,
    seed: Seed = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Write the blind tasks, for a spreadsheet or a crowd platform."""
    from rejoinder.cli.rate_study import checked_rater, open_study
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.sheet_files import write_sheet
    from rejoinder.evaluate.study.sheets import INSTRUCTIONS, task_rows

    names = list(dict.fromkeys(map(checked_rater, raters or ())))
    _, drawn = open_study(inspecting(root, config, assignments), study, systems, threads, seed)
    write_sheet(file, task_rows(drawn, names), INSTRUCTIONS)
    print(file)


@rate.command("import")
def import_(
    file: Annotated[Path, Argument(help="The tasks filled in, or a platform's results.")],
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    rater: Annotated[str | None, Option(metavar="NAME", help="If the file names none.")] = None,
    replace: Annotated[bool, Option("--replace", help="Change saved answers.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Save the ratings in a workbook or a CSV file, and count its rows."""
    from rejoinder.cli.rate_study import checked_rater
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.design import load_study, study_folder
    from rejoinder.evaluate.study.ratings import Ratings
    from rejoinder.evaluate.study.sheets import import_sheet
    from rejoinder.store.tally import listing

    folder = study_folder(inspecting(root, config, assignments), study)
    name = checked_rater(rater) if rater else ""
    rows = import_sheet(file, load_study(folder), Ratings(folder), name, replace)
    print(f"{rows.total():,} rows: {listing(dict(sorted(rows.items())))}.")


@rate.command()
def merge(
    source: Annotated[str, Argument(metavar="FROM", help="The name that goes.")],
    target: Annotated[str, Argument(metavar="INTO", help="The name that stays.")],
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    replace: Annotated[bool, Option("--replace", help="Where they differ, FROM wins.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Join the ratings that one person gave under two names."""
    from rejoinder.cli.rate_study import checked_rater
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.design import load_study, study_folder
    from rejoinder.evaluate.study.raters import merge_raters
    from rejoinder.evaluate.study.ratings import Ratings

    load_study(folder := study_folder(inspecting(root, config, assignments), study))
    source, target = checked_rater(source, "FROM"), checked_rater(target, "INTO")
    moved, kept = merge_raters(Ratings(folder), source, target, replace)
    print(f"Ratings moved from {source} to {target}: {moved:,}. The old file is {kept}.")


@rate.command()
def drop(
    rater: Annotated[str, Argument(metavar="NAME", help="As `rate report` lists it.")],
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Take a rater's ratings out of the study. A copy is kept."""
    from rejoinder.cli.rate_study import checked_rater
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.design import load_study, study_folder
    from rejoinder.evaluate.study.raters import drop_rater
    from rejoinder.evaluate.study.ratings import Ratings

    load_study(folder := study_folder(inspecting(root, config, assignments), study))
    dropped, kept = drop_rater(Ratings(folder), checked_rater(rater, "NAME"))
    print(f"Ratings dropped: {dropped:,}. To undo it, move {kept} into {folder / 'ratings'}.")


@rate.command()
def report(
    root: RootFolder = DEFAULT_ROOT,
    study: StudyName = DEFAULT_STUDY,
    min_alpha: Annotated[
        float, Option(min=-1, max=1, metavar="X", help="Drop the threads of lower agreement.")
    ] = 0.1,
    level: Annotated[
        Literal["nominal", "ordinal", "interval"],
        Option(case_sensitive=False, help="How alpha measures a difference of scores."),
    ] = "ordinal",
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every rating, with its system.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Print each system's mean ratings, and Krippendorff's alpha."""
    from rejoinder.cli.rate_study import print_results
    from rejoinder.context import inspecting
    from rejoinder.evaluate.study.design import load_study, study_folder
    from rejoinder.evaluate.study.ratings import Ratings
    from rejoinder.evaluate.study.results import study_results
    from rejoinder.evaluate.study.sheet_files import write_sheet
    from rejoinder.evaluate.study.sheets import rating_rows

    folder = study_folder(inspecting(root, config, assignments), study)
    drawn, ratings = load_study(folder), Ratings(folder).by_rater()
    if not ratings:
        raise UserError(
            f"{folder} has no ratings yet. Collect some with `rejoinder rate` or "
            "`rejoinder rate import`."
        )
    if csv:
        write_sheet(csv, rating_rows(drawn, ratings))
    results = study_results(drawn, ratings, level, min_alpha)
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        print_results(results)
