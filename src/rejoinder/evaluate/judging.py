"""Stage `judgements/<system>`: the judges' scores, once for each debate that was answered."""

from collections.abc import Mapping
from itertools import chain, product
from typing import Any

import pyarrow as pa

from rejoinder.config.settings import JudgeSettings
from rejoinder.config.systems import System, load_system
from rejoinder.corpus.claims import opinion_of
from rejoinder.errors import UserError
from rejoinder.evaluate.corpus import sample_texts
from rejoinder.evaluate.judges import Judges, judge_models
from rejoinder.evaluate.replies import readable_sentences
from rejoinder.evaluate.scores.inputs import Answer
from rejoinder.evaluate.scores.registry import scorers, versions
from rejoinder.evaluate.scores.scorer import JudgeScorer
from rejoinder.models.pretrained.loading import folder_digests
from rejoinder.progress import bar
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.schemas import Row
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import chunked, read_rows, rows_with, write_rows
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import detokenize

VERSION = 1
DEBATES_AT_ONCE = 100


def judging_models(
    judges: JudgeSettings, system: System, used: Mapping[str, Any]
) -> dict[str, str]:
    """By their settings. `used` are the system's, and none of its own models may judge it."""
    models = judge_models(judges)
    for (role, model), own in product(models.items(), system.pretrained_models):
        if model.lower() == used[own].lower():
            raise UserError(f"{role} is {system.name}'s own {own}. Judge it with another model.")
    return models


def judge_system(root: Root, name: str, outputs: Result, judges: Judges) -> Result:
    models = judging_models(judges.settings, load_system(name), outputs.settings)
    used = scorers(JudgeScorer)
    columns = [(score.name, pa.float64()) for scorer in used for score in scorer.scores]
    schema = pa.schema([("sample_id", pa.string()), *columns])

    def work(folder: AnyPath) -> Outcome:
        answers, rows = _answers(root, outputs), []
        with bar(f"{name}, judging", len(answers)) as progress:
            for ids in chunked(answers, DEBATES_AT_ONCE):
                scores = judges.scores([answers[sample_id] for sample_id in ids])
                rows += pa.table({"sample_id": ids} | scores).to_pylist()
                progress.show(len(rows), note="debates")
        return Outcome(write_rows(folder / "data", rows, schema), Tally(), {})

    files = [folder_digests(*models.values())]
    recipe = Recipe(f"judgements/{name}", VERSION, models | versions(used), [outputs], files)
    return root.build(recipe, work)


def _answers(root: Root, outputs: Result) -> dict[str, Answer]:
    """By each debate's first sample, whose reply stands for the others'."""
    examples = root.source(outputs, "examples")
    columns = ["sample_id", "text", "passage_ids"]
    replies = {row["sample_id"]: row for row in read_rows(outputs.data, columns)}
    firsts: dict[str, str] = {}
    components: dict[str, list[str]] = {}
    columns = ["sample_id", "context_id", "sentences"]
    for row in rows_with(split_folder(examples, "test"), "sample_id", replies, columns):
        first = firsts.setdefault(row["context_id"], row["sample_id"])
        argued = (s["tokens"].split() for s in row["sentences"] if s["style"] != "filler")
        components.setdefault(first, []).extend(map(detokenize, argued))
    texts = _passage_texts(root, examples, [replies[first] for first in components])
    posts = {s["sample_id"]: opinion_of(s) for s in sample_texts(root, examples, components)}
    return {
        first: Answer(
            posts[first],
            replies[first]["text"],
            [texts[cited] for cited in replies[first]["passage_ids"]],
            components[first],
        )
        for first in components
    }


def _passage_texts(root: Root, examples: Result, replies: list[Row]) -> dict[str, str]:
    """Released examples have only their own passages, as tokens."""
    if "passages" in examples.upstream:
        cited = set(chain.from_iterable(reply["passage_ids"] for reply in replies))
        found = rows_with(root.source(examples, "passages").data, "passage_id", cited)
        return {passage["passage_id"]: passage["text"] for passage in found}
    ids = [reply["sample_id"] for reply in replies]
    return {
        passage["passage_id"]: " ".join(readable_sentences(passage["tokens"]))
        for row in rows_with(split_folder(examples, "test"), "sample_id", ids, ["passages"])
        for passage in row["passages"]
    }
