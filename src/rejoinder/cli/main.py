"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import json
import os
import signal
import sys
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from rejoinder.cli.bench import bench
from rejoinder.cli.compare import compare
from rejoinder.cli.download import download
from rejoinder.cli.evidence import evidence, stance
from rejoinder.cli.index import index
from rejoinder.cli.options import (
    DEFAULT_ROOT,
    Abstracts,
    AsJson,
    Assignments,
    Config,
    Debates,
    DeployMode,
    Devices,
    News,
    Preset,
    RootFolder,
    SparkOptions,
    Vectors,
    with_devices,
)
from rejoinder.cli.rate import rate
from rejoinder.cli.relevance import relevance
from rejoinder.cli.reply import reply, serve
from rejoinder.cli.research import export, import_replies, sweep
from rejoinder.config.inputs import Inputs
from rejoinder.devices import is_launched
from rejoinder.errors import StoppedError, UserError

if TYPE_CHECKING:
    from rejoinder.workflow import Evaluation

# Under a launcher, every rank would do the whole of these commands.
_SINGLE_PROCESS = {"download", "index", "run", "prepare", "submit", "bench", "relevance"}
_SINGLE_PROCESS |= {"rate", "reply", "serve", "export", "import", "sweep"}

app = Typer(
    help="Counter-argument generation: from debates and news to trained, compared planners.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(index)
app.command()(reply)
app.command()(evidence)
app.command()(serve)
app.command()(stance)
app.command()(download)
app.command()(relevance)
app.add_typer(bench, name="bench")
app.add_typer(rate, name="rate")


@app.callback()
def _launcher(
    context: Context,
    local_rank: Annotated[int, Option("--local_rank", "--local-rank", hidden=True)] = 0,
) -> None:
    """deepspeed adds --local_rank to every command. It is ignored, as LOCAL_RANK says the same."""
    if is_launched() and context.invoked_subcommand in _SINGLE_PROCESS:
        raise UserError(
            f"torchrun and deepspeed launch `train` and `generate`. Run "
            f"`{context.invoked_subcommand}` by itself; `run`, `sweep` and `bench train` take "
            "--devices."
        )


@app.command()
def run(
    debates: Debates = None,
    news: News = None,
    abstracts: Abstracts = None,
    vectors: Vectors = None,
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    devices: Devices = None,
    everything: Annotated[
        bool, Option("--all", help="Every system of both papers, and the relevance models.")
    ] = False,
) -> None:
    """Prepare, train, generate and compare. With no inputs, use the demo data."""
    from rejoinder import workflow
    from rejoinder.context import starting

    inputs = Inputs(debates, news, abstracts, vectors)
    context = starting(root, preset, config, with_devices(assignments, devices), inputs)
    _print_evaluation(workflow.run(context, inputs, everything))


@app.command()
def prepare(
    stage: Annotated[str, Argument(help="The last stage to run.")] = "vocabulary",
    debates: Debates = None,
    news: News = None,
    abstracts: Abstracts = None,
    vectors: Vectors = None,
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Run the Spark stages that STAGE needs.

    They are threads, domain, samples, passages, phrases, index, retrieve, examples, vocabulary.
    """
    from rejoinder import workflow
    from rejoinder.context import starting

    inputs = Inputs(debates, news, abstracts, vectors)
    context = starting(root, preset, config, assignments, inputs)
    print(workflow.prepare(context, inputs, stage.lower()).path)


@app.command()
def submit(
    master: Annotated[str, Option(metavar="URL", help="spark://HOST:PORT, yarn or k8s://URL.")],
    stage: Annotated[str, Argument(help="The last stage to run.")] = "vocabulary",
    debates: Debates = None,
    news: News = None,
    abstracts: Abstracts = None,
    vectors: Vectors = None,
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    deploy_mode: DeployMode = "client",
    conf: SparkOptions = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the spark-submit line.")] = False,
    check: Annotated[bool, Option(help="Try the inputs and services from this machine.")] = True,
) -> None:
    """As `prepare`, on a Spark cluster."""
    from rejoinder.cli.submission import submit_stages
    from rejoinder.context import starting

    inputs = Inputs(debates, news, abstracts, vectors)
    context = starting(root, preset, config, assignments, inputs, check and not dry_run)
    submit_stages(context, inputs, stage.lower(), master, deploy_mode, conf or [], dry_run, check)


@app.command()
def train(
    system: Annotated[str, Argument(help="Such as multi, seq2seq or relevance.")],
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    devices: Devices = None,
) -> None:
    """Train one system or task, and print its model's folder."""
    from rejoinder import workflow
    from rejoinder.context import continuing

    context = continuing(root, preset, config, with_devices(assignments, devices))
    _print_once(workflow.train(context, system).data)


@app.command()
def generate(
    systems: Annotated[list[str] | None, Argument(help="By default, all that are ready.")] = None,
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
    devices: Devices = None,
) -> None:
    """Write each system's replies to the test split."""
    from rejoinder import workflow
    from rejoinder.context import continuing

    context = continuing(root, preset, config, with_devices(assignments, devices))
    for result in workflow.generate(context, systems or []):
        _print_once(result.path)


@app.command()
def evaluate(
    root: RootFolder = DEFAULT_ROOT,
    preset: Preset = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Score the replies, log them to MLflow, and write report.json and report.html."""
    from rejoinder import workflow
    from rejoinder.context import continuing

    _print_evaluation(workflow.evaluate(continuing(root, preset, config, assignments)))


app.command()(compare)
app.command()(sweep)
app.command()(export)
app.command("import")(import_replies)


@app.command()
def score(outputs: Path, references: Path, as_json: AsJson = False) -> None:
    """Score any system's outputs.

    Both files are JSON lines of {"id", "text"}. REFERENCES may repeat an id.
    """
    from rejoinder.evaluate.files import score_files

    scores = score_files(outputs, references)
    lines = (f"{name:<17}{round(value, 2):>8}" for name, value in scores.items())
    print(json.dumps(scores) if as_json else "\n".join(lines))


@app.command()
def show(
    table: Annotated[str, Argument(help="A stage such as samples, or outputs/SYSTEM.")],
    root: RootFolder = DEFAULT_ROOT,
    limit: Annotated[int | None, Option(min=0, help="By default, all rows.")] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Print a table's rows as JSON lines."""
    from rejoinder.cli.inspection import table_rows
    from rejoinder.context import inspecting

    for row in islice(table_rows(inspecting(root, config, assignments), table.lower()), limit):
        print(json.dumps(row))


@app.command()
def status(
    root: RootFolder = DEFAULT_ROOT,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """List what the root holds: each stage's rows, drops and time."""
    from rejoinder.cli.inspection import print_status, stage_states
    from rejoinder.context import inspecting

    states = stage_states(inspecting(root, config, assignments))
    if as_json:
        print(json.dumps({"root": root, "stages": states}, indent=2))
    else:
        print_status(states)


@app.command()
def doctor() -> None:
    """Check that this machine can run everything, and say how to mend what it cannot."""
    from rejoinder.cli.doctor import examine

    if not examine():
        raise Exit(1)


def _print_evaluation(evaluation: "Evaluation") -> None:
    from rejoinder.cli.summary import print_summary

    print_summary(*evaluation)


def _print_once(result: object) -> None:
    """Under torchrun or deepspeed, every process runs the command."""
    if not is_launched() or os.environ["RANK"] == "0":
        print(result)


def main() -> None:
    # torch's large tensors then take huge pages, and far fewer page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if isinstance(sys.stdout, TextIOWrapper):  # a debate has characters that a locale may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwind as for Ctrl-C, so that Spark stops with the command.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="rejoinder")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except StoppedError as error:
        print(f"{error} The same command goes on from there.", file=sys.stderr)
        sys.exit(128 + signal.SIGTERM)
    except OSError as error:  # a disk, a service or the cluster failed
        print(f"Error: {error}\nFinished work is kept: run again to go on.", file=sys.stderr)
        sys.exit(1)
