"""The commands `reply` and `serve`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder.cli.options import DEFAULT_ROOT, AsJson, Assignments, Config, Host, Port, RootFolder
from rejoinder.cli.terminal import piped_opinion
from rejoinder.errors import UserError


def reply(
    opinion: Annotated[str, Argument(help="The view to argue against; - reads it from stdin.")],
    history: Annotated[
        Path | None, Option(metavar="FILE", help="The debate so far, as JSON or text.")
    ] = None,
    root: RootFolder = DEFAULT_ROOT,
    system: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A system, a .py file or a model's folder; by default the best."
        ),
    ] = None,
    pin: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Put it in the plan; repeatable.")
    ] = None,
    ban: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Keep it out of the reply; repeatable.")
    ] = None,
    style: Annotated[
        list[str] | None,
        Option(metavar="N=STYLE", help="Make sentence N a claim, premise or filler; repeatable."),
    ] = None,
    plan: Annotated[
        list[str] | None,
        Option(metavar="LINE", help="The writer's counter-claim, then each point; repeatable."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Answer an opinion, with the reply's plan and its sources."""
    from rejoinder.cli.history_file import read_history
    from rejoinder.cli.printed_reply import print_reply
    from rejoinder.cli.startup import skip_pandas
    from rejoinder.config.plugins import is_python_file
    from rejoinder.reply import Replier
    from rejoinder.systems.folders import is_folder

    skip_pandas()
    turns, styles = read_history(history) if history else [], _styles(style or [])
    opinion = piped_opinion() if opinion == "-" else opinion
    own = [system] if system and (is_python_file(system) or is_folder(system)) else []
    replier = Replier(root, config=config, overrides=assignments or (), systems=own)
    system = replier.own_systems[0] if own else system
    drafts = replier.stream(
        opinion, turns, system=system, pin=pin or (), ban=ban or (), styles=styles, plan=plan or ()
    )
    if as_json:
        print(json.dumps(asdict([*drafts][-1]), indent=2))
    else:
        print_reply(drafts)


def serve(
    root: RootFolder = DEFAULT_ROOT,
    host: Host = "127.0.0.1",
    port: Port = 8071,
    system: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Offer this .py file or model's folder too; repeatable."),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Serve a page to debate on, and the JSON route POST /api/reply."""
    from rejoinder.progress import say
    from rejoinder.reply import Replier
    from rejoinder.web.replying import MAX_REQUEST_BYTES, reply_pages
    from rejoinder.web.server import address, listen

    replier = Replier(root, config=config, overrides=assignments or (), systems=system or ())
    server = listen(reply_pages(replier), host, port, MAX_REQUEST_BYTES)
    say("Ctrl-C stops the page, which is at:")
    print(address(server), flush=True)
    server.serve_forever()


def _styles(typed: Sequence[str]) -> dict[int, str]:
    try:
        return {int(number): style for number, style in (text.split("=") for text in typed)}
    except ValueError:
        raise UserError("--style takes a sentence's number and a style, as in 1=claim.") from None
