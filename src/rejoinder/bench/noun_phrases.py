"""A tagger and the phrase grammar against CoNLL-2000's noun phrases."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rejoinder.config.load import load_settings
from rejoinder.sources.lines import read_lines
from rejoinder.text.chunks import Span, noun_phrases
from rejoinder.text.tagger import tag


def measure(path: Path, model: Path | None = None) -> dict[str, float]:
    """A phrase is right when both its ends are."""
    right = found = expected = right_tags = tokens = 0
    sentences = list(_sentences(path))
    texts = [words for words, _, _ in sentences]
    tagged = _by_spark_nlp(texts, model) if model else map(tag, texts)
    for tags, (words, true_tags, chunks) in zip(tagged, sentences, strict=True):
        ours, theirs = set(noun_phrases(tags)), _labelled_spans(chunks)
        right += len(ours & theirs)
        found += len(ours)
        expected += len(theirs)
        right_tags += sum(a == b for a, b in zip(tags, true_tags, strict=True))
        tokens += len(words)
    return {
        "tag_accuracy": right_tags / tokens,
        "precision": right / found,
        "recall": right / expected,
        "f1": 2 * right / (found + expected),
    }


def _by_spark_nlp(texts: list[list[str]], model: Path) -> list[list[str]]:
    from rejoinder.spark_jobs.jars import jar_options
    from rejoinder.spark_jobs.perceptron import with_tags
    from rejoinder.spark_jobs.session import spark_session

    settings = load_settings()
    spark = spark_session(settings.spark, jar_options(settings, {"tagger"}, False, False))
    frame = spark.createDataFrame([([words],) for words in texts], "sentences array<array<string>>")
    return [row["tags"] for row in with_tags(frame, model.absolute()).collect()]


def _sentences(path: Path) -> Iterator[list[list[str]]]:
    """Each as its three columns. A gap in the line numbers is the blank line between two."""
    for _, run in groupby(enumerate(read_lines(path)), key=lambda pair: pair[1][0] - pair[0]):
        yield [list(column) for column in zip(*(line.split() for _, (_, line) in run), strict=True)]


def _labelled_spans(chunks: list[str]) -> set[Span]:
    spans = []
    for at, chunk in enumerate(chunks):
        if chunk == "B-NP":
            spans.append((at, at + 1))
        elif chunk == "I-NP":
            spans[-1] = spans[-1][0], at + 1
    return set(spans)
