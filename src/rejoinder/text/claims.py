"""The main claim of a post or a turn, by the rules in conf/claims.toml."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from rejoinder.config.files import CONF, read_toml
from rejoinder.text.stopwords import content_words

TITLE_WEIGHT = 2  # a word of the title, or of the turn to answer, counts as so many sentences


def main_claim(sentences: Sequence[str], turn: str = "") -> int:
    """The place of the best of these tokenised sentences. Sharing words with `turn` helps one."""
    scores = claim_scores(sentences, turn)
    return scores.index(max(scores))


def claim_scores(sentences: Sequence[str], turn: str = "") -> list[float]:
    words = [set(content_words(sentence)) for sentence in sentences]
    spread = Counter(word for own in words for word in own)
    spread.update(dict.fromkeys(words[0] | set(content_words(turn)), TITLE_WEIGHT))
    central = [sum(spread[word] - 1 for word in own) / (len(own) + 4) for own in words]
    most = max(central) or 1
    return [
        weight / most + _cues(sentence, len(own), at == 0)
        for at, (sentence, own, weight) in enumerate(zip(sentences, words, central, strict=True))
    ]


def _cues(sentence: str, content: int, first: bool) -> float:
    rules = _rules()
    found = {name: cue["weight"] for name, cue in rules["cues"].items() if cue["in"](sentence)}
    score = sum(found.values())
    score += rules["first"] * (first and "statement" in found)
    score += rules["short"]["weight"] * (content < rules["short"]["under"])
    score += rules["long"]["weight"] * (sentence.count(" ") >= rules["long"]["over"])
    return float(score)


@cache
def _rules() -> dict[str, Any]:
    rules = read_toml(CONF / "claims.toml")
    for cue in rules["cues"].values():
        cue["in"] = re.compile(rf"(?<!\S)(?:{cue['pattern']})(?!\S)").search
    return rules
