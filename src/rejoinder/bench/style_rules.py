"""The style rules against the claims and premises labelled by Hidey et al. (2017)."""

import json
from collections import Counter
from pathlib import Path

from rejoinder.config.files import locate
from rejoinder.sources.lines import read_lines
from rejoinder.text.clean import unescape
from rejoinder.text.styles import load_styles
from rejoinder.text.tokens import tokenized


def measure(path: Path) -> dict[str, dict[str, float]]:
    """Each span is one unit. A post recurs in every path of its thread, and counts once."""
    spans = {
        (discussion["url"], span["text"], span["label"].removeprefix("main_"))
        for discussion in (json.loads(line) for _, line in read_lines(path))
        for span in discussion["spans"]
    }
    rules = load_styles(locate("style", "thesis"))
    pairs = Counter((label, rules.label(tokenized(unescape(text)))) for _, text, label in spans)
    scores = {}
    for style in ("claim", "premise"):
        labelled = sum(count for (label, _), count in pairs.items() if label == style)
        matched = sum(count for (_, rule), count in pairs.items() if rule == style)
        scores[style] = {
            "spans": labelled,
            "share_of_spans": labelled / len(spans),
            "precision": pairs[style, style] / matched,
            "recall": pairs[style, style] / labelled,
            "called_filler": pairs[style, "filler"] / labelled,
        }
    return scores
