"""Scores for any system's outputs, from files of {"id", "text"} lines."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import fmean

from rejoinder.errors import UserError
from rejoinder.evaluate.scores.bleu import bleu, bleu_statistics
from rejoinder.evaluate.scores.diversity import describe
from rejoinder.evaluate.scores.meteor import meteor
from rejoinder.evaluate.scores.rouge import rouge_l
from rejoinder.progress import warn
from rejoinder.sources.lines import read_records, text_field
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import is_longer, tokenized

MAX_TOKENS = 5000  # ROUGE-L takes time in the product of the two lengths


def score_files(outputs_path: Path, references_path: Path) -> dict[str, float]:
    outputs, references = _tokens_by_id(outputs_path), _tokens_by_id(references_path)
    if repeated := [name for name, texts in outputs.items() if len(texts) > 1]:
        raise UserError(f"{outputs_path} has more than one output for {listed_ids(repeated)}.")
    if blank := sum(texts.count("") for texts in references.values()):
        warn(f"Ignored {blank:,} empty references, which would turn off the brevity penalty.")
        references = {
            n: kept for n, texts in references.items() if (kept := [*filter(None, texts)])
        }
    if missing := outputs.keys() - references.keys():
        raise UserError(f"{references_path} has no reference for {listed_ids(missing)}.")
    if missing := references.keys() - outputs.keys():
        raise UserError(f"{outputs_path} has no output for {listed_ids(missing)}.")
    texts, against = [text for (text,) in outputs.values()], [references[n] for n in outputs]
    return {
        "bleu2": bleu(bleu_statistics(texts, against).sum(0)),
        "rouge_l": fmean(rouge_l(texts, against)),
        "meteor": fmean(meteor(texts, against)),
        **describe(texts, list(outputs)),
        "outputs": len(outputs),
    }


def _tokens_by_id(path: Path) -> dict[str, list[str]]:
    return {name: list(map(tokenized, texts)) for name, texts in texts_by_id(path).items()}


def texts_by_id(path: Path) -> dict[str, list[str]]:
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    texts = defaultdict(list)
    for name, text in read_records(path, _parse, Tally(), 0, expected=("id", "sampleid")):
        texts[name].append(text)
    if not texts:
        raise UserError(f"{path} is empty.")
    return texts


def _parse(record: Row) -> tuple[str, str]:
    text = text_field(record, "text").strip()
    if is_longer(text, MAX_TOKENS):
        raise ValueError(f"`text` has over {MAX_TOKENS:,} tokens")
    key = "sample_id" if "sample_id" in record and "id" not in record else "id"  # as `show` has it
    return text_field(record, key).strip(), text


def listed_ids(ids: Collection[str]) -> str:
    more = f" and {len(ids) - 3:,} more" if len(ids) > 3 else ""
    return f"id {', '.join(map(repr, sorted(ids)[:3]))}{more}"
