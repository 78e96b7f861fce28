"""The commands under `bench` that measure one part, most of them against a labelled file."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rejoinder.cli.options import Assignments, Config

parts = Typer()

Split = Annotated[str, Option(metavar="NAME", help="The rows to measure on.")]
File = Annotated[Path, Argument(exists=True, dir_okay=False)]
Folder = Annotated[Path, Argument(exists=True, file_okay=False)]


@parts.command()
def article_bodies(folder: Folder) -> None:
    """Score the text taken from web pages. FOLDER holds NAME.html.gz and NAME.gold.txt."""
    from rejoinder.bench.article_bodies import measure_both

    _print(measure_both(folder))


@parts.command()
def domain_rounds(
    posts: File,
    abstracts: str,
    assignments: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...")] = None,
) -> None:
    """Score each round of the domain classifier.

    POSTS is JSON lines of {"id", "title", "selftext", "sociomoral"}.
    """
    from rejoinder.bench.domain_rounds import measure

    for scores in measure(str(posts), abstracts, assignments or ()):
        print(json.dumps(scores))


@parts.command()
def main_claims(file: File) -> None:
    """Score the claim finder. FILE is JSON lines of {"url", "text", "spans"}."""
    from rejoinder.bench.main_claims import measure

    _print(measure(file))


@parts.command()
def noun_phrases(
    file: File,
    model: Annotated[Path | None, Argument(exists=True, help="A Spark NLP tagger.")] = None,
) -> None:
    """Score the tagger and the phrase grammar. FILE is CoNLL-2000's test file."""
    from rejoinder.bench.noun_phrases import measure

    _print(measure(file, model))


@parts.command()
def stance(
    files: Annotated[list[Path], Argument(exists=True, dir_okay=False)],
    split: Split = "test",
    pairs: Annotated[int, Option(min=0, help="A seeded sample of each file; 0 takes all.")] = 0,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Score stance.model. FILES are JSON lines of {"claim", "text", "stance", "split"}."""
    from rejoinder.bench.stance import measure
    from rejoinder.config.load import load_settings
    from rejoinder.models.stance.model import stance_model

    settings = load_settings("default", config, assignments or ())
    model = stance_model(settings.stance, settings.run.device)
    _print({file.name: measure(model, file, split, pairs) for file in files})


@parts.command()
def evidence(
    file: File,
    split: Split = "validation",
    debates: Annotated[int, Option(min=0, help="A seeded sample to ask; 0 takes all.")] = 0,
    system: Annotated[str, Option(metavar="NAME")] = "rebuttal",
    assignments: Assignments = None,
) -> None:
    """Count a system's quotes by their side. FILE is ArguAna's points and counters."""
    from rejoinder.bench.evidence import measure

    _print(measure(file, split, debates, system, assignments or ()))


@parts.command()
def writer(
    root: str,
    opinions: Annotated[list[str], Argument(metavar="OPINION")],
    assignments: Assignments = None,
) -> None:
    """Time the writer's replies, and then its language model beside plain transformers."""
    from rejoinder.bench.writing import replies, runtimes
    from rejoinder.config.load import load_settings
    from rejoinder.reply import Replier

    settings = load_settings("default", None, assignments or ())
    timed = {"replies": replies(Replier(root, overrides=assignments or ()), opinions)}
    _print(timed | runtimes(settings.writer, settings.run.device))


@parts.command()
def replying(root: str, debates: Annotated[int, Argument(min=2)] = 100) -> None:
    """Time each system's replies to the first debates of the test split."""
    from rejoinder.bench.replying import main

    main(root, debates)


@parts.command()
def scoring(
    outputs: Annotated[int, Option(min=1)] = 80_000,
    shuffles: Annotated[int, Option(min=1)] = 10_000,
) -> None:
    """Time one system's scoring and randomisation test, on random texts."""
    from rejoinder.bench.scoring import measure

    _print(measure(outputs, shuffles))


@parts.command()
def search_agreement(root: Folder, config: File) -> None:
    """Compare a search server's hits with the embedded index's.

    ROOT was prepared with the embedded index, and then with the server that CONFIG names.
    """
    from rejoinder.bench.search_agreement import main
    from rejoinder.store.root import Root

    main(Root(root.absolute()), config)


@parts.command()
def search_libraries(root: Folder, queries: Annotated[int, Option(min=1)] = 500) -> None:
    """Time building and searching an index of ROOT's passages, beside bm25s and tantivy."""
    from rejoinder.bench.search_libraries import measure
    from rejoinder.store.root import Root

    _print(measure(Root(root.absolute()), queries))


@parts.command()
def style_rules(
    file: File,
    styles: Annotated[str, Option(metavar="NAME", help="As examples.styles.")] = "thesis",
    folds: Annotated[int | None, Option(min=2, help="Learn from FILE's other folds.")] = None,
) -> None:
    """Score a style labeller. FILE is JSON lines of {"url", "spans": [{"label", "text"}]}."""
    from rejoinder.bench.style_rules import cross_validate, measure

    _print(cross_validate(file, folds) if folds else measure(file, styles))


@parts.command()
def target_filter(file: File) -> None:
    """Score the filter of targets. FILE is JSON lines of {"claim", "text", "stance"}."""
    from rejoinder.bench.target_filter import measure

    _print(measure(file))


def _print(figures: object) -> None:
    print(json.dumps(figures, indent=2))
