"""The claim finder against the claims labelled by Hidey et al. (2017)."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from rejoinder.sources.lines import read_lines
from rejoinder.text.claims import main_claim
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tokens import tokenized


def measure(path: Path) -> dict[str, dict[str, float]]:
    """The share of posts whose found sentence is labelled a claim, beside that of any sentence."""
    discussions = {d["url"]: d for d in (json.loads(line) for _, line in read_lines(path))}
    posts = [_labelled_sentences(discussion) for discussion in discussions.values()]
    scores = {}
    for name, first in (("with_title", 0), ("without_title", 1)):
        kept = [post[first:] for post in posts if post[first:]]
        found = [post[main_claim([tokens for tokens, _ in post])][1] for post in kept]
        chance = [fmean(is_claim for _, is_claim in post) for post in kept]
        scores[name] = {"posts": len(kept), "found": fmean(found), "random": fmean(chance)}
    return scores


def _labelled_sentences(discussion: dict[str, Any]) -> list[tuple[str, bool]]:
    """Of the post, which two blank lines end. A claim's sentence overlaps a labelled one."""
    post, start, sentences = discussion["text"].partition("\n\n\n")[0], 0, []
    claims = [span for span in discussion["spans"] if span["label"].endswith("claim")]
    for sentence in split_sentences(post):
        start = post.index(sentence, start)
        end = start + len(sentence)
        overlaps = any(span["start"] < end and start < span["end"] for span in claims)
        sentences.append((tokenized(sentence), overlaps))
        start = end
    return sentences
