"""Stage `judgements/<system>`: the judges' scores, once for each debate that was answered."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pyarrow as pa

from rejoinder.config.settings import JudgeSettings
from rejoinder.corpus.examples import debate_of
from rejoinder.errors import UserError
from rejoinder.evaluate.corpus import sample_texts
from rejoinder.evaluate.judges import Judges, judge_models
from rejoinder.evaluate.replies import read_description, read_replies
from rejoinder.evaluate.scores.inputs import Answer
from rejoinder.evaluate.scores.registry import scorers, versions
from rejoinder.evaluate.scores.scorer import JudgeScorer
from rejoinder.models.pretrained.hub import folder_digests
from rejoinder.progress import bar
from rejoinder.records import Reply
from rejoinder.store.paths import AnyPath
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.splits import split_folder
from rejoinder.store.tables import chunked, read_rows, rows_with, write_rows
from rejoinder.store.tally import Tally
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import detokenize

VERSION = 1
DEBATES_AT_ONCE = 100


def judging_models(
    judges: JudgeSettings, name: str, own_models: Sequence[str], used: Mapping[str, Any]
) -> dict[str, str]:
    """By their settings. `used` are the system's, and none of its own models may judge it."""
    models = judge_models(judges)
    for (role, model), own in product(models.items(), own_models):
        if model.lower() == used[own].lower():
            raise UserError(f"{role} is {name}'s own {own}. Judge it with another model.")
    return models


def judge_system(root: Root, name: str, outputs: Result, judges: Judges) -> Result:
    own = [key for key in read_description(outputs).pretrained_models if key in outputs.settings]
    models = judging_models(judges.settings, name, own, outputs.settings)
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
    answered = [row["sample_id"] for row in read_rows(outputs.data, ["sample_id"])]
    firsts: dict[str, str] = {}
    components: dict[str, list[str]] = {}
    columns = ["sample_id", "context_id", "sentences"]
    for row in rows_with(split_folder(examples, "test"), "sample_id", answered, columns):
        first = firsts.setdefault(row["context_id"], row["sample_id"])
        argued = (s["tokens"].split() for s in row["sentences"] if s["style"] != "filler")
        components.setdefault(first, []).extend(map(detokenize, argued))
    replies = read_replies(root, outputs, components)
    posts = {s["sample_id"]: debate_of(s).opinion for s in sample_texts(root, examples, components)}
    return {
        first: Answer(posts[first], replies[first].text, cited_sentences(replies[first]), parts)
        for first, parts in components.items()
    }


def cited_sentences(reply: Reply) -> list[tuple[str, list[str]]]:
    """Each sentence with its sources' texts. Without a plan, each cites all that was read."""
    texts = {passage.passage_id: passage.text for passage in reply.evidence}
    if not reply.sentences:
        return [(sentence, list(texts.values())) for sentence in split_sentences(reply.text)]
    return [
        (sentence, [texts[source] for source in planned.passage_ids])
        for planned in reply.sentences
        for sentence in split_sentences(planned.text)
    ]
