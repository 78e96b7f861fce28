"""A labeller of styles against the claims and premises labelled by Hidey et al. (2017)."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rejoinder.config.files import locate
from rejoinder.sources.lines import read_lines
from rejoinder.text.clean import unescape
from rejoinder.text.learned_styles import learn_styles
from rejoinder.text.styles import load_styles
from rejoinder.text.tokens import tokenized

Scores = dict[str, dict[str, float]]


class Span(NamedTuple):
    url: str
    tokens: str
    style: str


def measure(path: Path, styles: str = "thesis") -> Scores:
    """`styles` is as the setting examples.styles."""
    labeller = load_styles(locate("style", styles))
    return _scores((span.style, labeller.label(span.tokens)) for span in _spans(path))


def cross_validate(path: Path, folds: int) -> Scores:
    """Learning from the file's own labels, with each discussion in one fold."""
    spans = _spans(path)
    fold_of = {url: at % folds for at, url in enumerate(sorted({span.url for span in spans}))}
    labellers = [
        learn_styles((span.tokens, span.style) for span in spans if fold_of[span.url] != fold)
        for fold in range(folds)
    ]
    return _scores((s.style, labellers[fold_of[s.url]].label(s.tokens)) for s in spans)


def _spans(path: Path) -> list[Span]:
    """Each span is one unit. A post recurs in every path of its thread, and counts once."""
    distinct = {
        (discussion["url"], span["text"], span["label"].removeprefix("main_"))
        for discussion in (json.loads(line) for _, line in read_lines(path))
        for span in discussion["spans"]
    }
    return [Span(url, tokenized(unescape(text)), style) for url, text, style in sorted(distinct)]


def _scores(labelled_and_found: Iterable[tuple[str, str]]) -> Scores:
    pairs, scores = Counter(labelled_and_found), {}
    for style in ("claim", "premise"):
        labelled = sum(count for (label, _), count in pairs.items() if label == style)
        matched = sum(count for (_, found), count in pairs.items() if found == style)
        scores[style] = {
            "spans": labelled,
            "share_of_spans": labelled / pairs.total(),
            "precision": pairs[style, style] / max(matched, 1),
            "recall": pairs[style, style] / labelled,
            "called_filler": pairs[style, "filler"] / labelled,
        }
    return scores
