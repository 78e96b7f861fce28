"""The command `download`."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder.cli.options import Assignments, Config
from rejoinder.errors import UserError
from rejoinder.sources.download.catalogue import Site, overview, source_named

MODELS = "writer"

Names = Annotated[
    list[str] | None,
    Argument(
        metavar="SOURCE",
        help="winning-args, subreddit-changemyview, cc-news, wikipedia, dbpedia, glove, or a site "
        "as example.com or example.com/2019/; or writer, for its models. With none, list them.",
    ),
]
Crawls = Annotated[
    list[str] | None,
    Option(
        "--crawl",
        metavar="ID|YEAR",
        help="Such as CC-MAIN-2019-35 or 2019; repeatable. By default all, newest first.",
    ),
]
Mirror = Annotated[
    str | None,
    Option(metavar="URL", help="Ask only this server, for https://HOST/PATH at URL/HOST/PATH."),
]


def download(
    names: Names = None,
    to: Annotated[str, Option(metavar="FOLDER", help="A local folder.")] = "rejoinder-data",
    pages: Annotated[int, Option(min=1, metavar="N", help="To hold of each site.")] = 10_000,
    crawls: Crawls = None,
    mirror: Mirror = None,
    pause: Annotated[
        float, Option(min=0, max=3600, metavar="SECONDS", help="Between requests.")
    ] = 0.6,
    tries: Annotated[int, Option(min=1, metavar="N", help="For a request that fails.")] = 10,
    checksum: Annotated[bool, Option(help="Insist on a file's known checksum.")] = True,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Fetch public debates, news, abstracts or vectors, and print their paths; or fetch models.

    The same command goes on from where it was stopped.
    """
    if not names:
        print(overview())
        print(f"{MODELS}\n    The language model of `reply`, and those that check it.")
        return
    from rejoinder.sources.download.archives import download_archive
    from rejoinder.sources.download.client import Client
    from rejoinder.sources.download.sites import download_site

    sources = [source_named(name) for name in names if name.lower() != MODELS]
    if "://" in to:
        raise UserError("--to takes a local folder. Copy the files to S3 afterwards.")
    folder = Path(to).expanduser().absolute()
    with closing(Client(mirror, pause, tries, time.sleep)) as client:
        for source in sources:
            if isinstance(source, Site):
                path = download_site(client, source, folder, pages, crawls or ())
            else:
                archive = source if checksum else replace(source, checksum="")
                path = download_archive(client, archive, folder)
            print(path, flush=True)
    if len(sources) < len(names):
        _fetch_models(config, assignments or ())


def _fetch_models(config: Path | None, assignments: Sequence[str]) -> None:
    from rejoinder.config.load import load_settings
    from rejoinder.progress import say
    from rejoinder.systems.writing.models import open_models

    settings = load_settings("default", config, assignments)
    open_models(settings, settings.run.device)
    say("The writer is ready, and `reply` will now use it.")
