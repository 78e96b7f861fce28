"""What a root gives through the public interface alone, which every release has.

scripts/pack_release.py records these answers with a release's code, and tests/releases asks the
same of today's.
"""

import json
import re
import shutil
from dataclasses import asdict

from rejoinder.reply import Replier, Turn
from support.commands import rejoinder, show

OPINION = "Rent control helps tenants"
TRAINED = ("multi-speaker", "seq2seq")
INTERRUPTED = "multi"  # it has a checkpoint from the middle of its training, and no model yet
TABLES = ("threads", "domain", "samples", "passages", "phrases", "retrieve", "examples")
# Small enough that the packed root is about a megabyte.
TINY = [
    f"--set={assignment}"
    for assignment in (
        f"run.systems=retrieval,{','.join(TRAINED)}",
        "run.baseline=retrieval",
        *(f"model.{size}=4" for size in ("embedding", "encoder", "reader", "output")),
        *(f"seq2seq.{size}=4" for size in ("embedding", "encoder", "decoder", "attention")),
        *(f"relevance.{name}=4" for name in ("embedding", "projection", "epochs")),
        "train.max_steps=20",
        "train.validate_every=10",
        "train.validation_examples=2",
        "run.log_every=2",
    )
]


def output_of(*arguments):
    done = rejoinder(*arguments)
    assert done.status == 0, done.err
    return done.out


def tables(root):
    names = (*TABLES, "vocabulary", "outputs/retrieval", *(f"outputs/{name}" for name in TRAINED))
    return {name: show(name, root) for name in names}


def scores(root):
    return json.loads(output_of("compare", "--format", "json", "--root", root))["systems"]


def ratings(root):
    return json.loads(output_of("rate", "report", "--json", "--root", root))


def evidence(root):
    """What the stored index finds."""
    reply = Replier(root).reply(OPINION, system="retrieval")
    return [[passage.passage_id, passage.url, passage.text] for passage in reply.evidence]


def generated(root):
    """What the stored models write, once their stored replies are out of the way."""
    shutil.rmtree(root / "outputs")
    output_of("generate", *TRAINED, "--root", root)
    return {
        name: {row["sample_id"]: row["text"] for row in show(f"outputs/{name}", root)}
        for name in TRAINED
    }


def relevance(root):
    """What the stored relevance model makes of the stored replies."""
    shutil.rmtree(root / "scores")
    output_of("evaluate", "--root", root)
    systems = json.loads((root / "report.json").read_text())["systems"]
    return {name: system["relevance"] for name, system in systems.items()}


def resumed(root):
    """The training curve, once the interrupted training has gone on to its end."""
    output_of("train", INTERRUPTED, "--root", root)
    (metrics,) = root.glob(f"models/{INTERRUPTED}/*/metrics.jsonl")
    records = [json.loads(line) for line in metrics.read_text().splitlines()]
    return {
        "first_time": records[0]["time"],  # a training that started again would have a new one
        "losses": [[r["step"], r["train_loss"]] for r in records if "train_loss" in r],
    }


def reply_keys(root):
    """The names in a reply, as the command prints it and as the Python API returns it."""
    arguments = ("reply", OPINION, "--system", TRAINED[0], "--json", "--root", root)
    history = [Turn("other", "It shrinks the supply."), Turn("author", "Then build more homes.")]
    replier = Replier(root, overrides=["search.beam=2"])
    replies = {
        "command": json.loads(output_of(*arguments)),
        "quoted": asdict(replier.reply(OPINION, history, system="retrieval")),
        "planned": asdict(
            replier.reply(OPINION, history, system=TRAINED[0], ban=["rent"], styles={1: "claim"})
        ),
    }
    return {
        name: dict.fromkeys(reply) | {"sentence": dict.fromkeys(reply["sentences"][0])}
        for name, reply in replies.items()
    } | {
        "passage": dict.fromkeys(replies["quoted"]["evidence"][0]),
        "first_style": replies["planned"]["sentences"][0]["style"],
        "systems": dict.fromkeys(replier.systems),
    }


def flags(_root, *command):
    """The flags of a command, and below them those of its subcommands."""
    options, _, listed = output_of(*command, "--help").partition("\nCommands:")
    found = dict.fromkeys(re.findall(r"--[a-z][\w-]*", options.partition("\nOptions:")[2]))
    names = re.findall(r"^  (\S+)", listed, re.MULTILINE)
    return found | {name: flags(_root, *command, name) for name in names}


QUESTIONS = (tables, scores, ratings, evidence, generated, relevance, resumed, reply_keys, flags)
