"""Hua and Wang's released lines on one post, made into examples without history."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from rejoinder.store.ids import fingerprint, text_id
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally
from rejoinder.text.clean import unescape
from rejoinder.text.content import content_stems
from rejoinder.text.styles import StyleLabeller
from rejoinder.text.tokens import URL, tokenized

# What CoreNLP writes for marks and splits in two, and their own token for a link.
_SPELLINGS = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    "``": '"',
    "''": '"',
    "`": "'",
    "url": URL,
    "gon na": "gonna",
    "wan na": "wanna",
    "got ta": "gotta",
}
_SPELLED = re.compile(rf" ({'|'.join(_SPELLINGS)})(?= )")


@lru_cache(maxsize=2**10)  # the replies to a post repeat it, and many of their passages
def retokenized(theirs: str) -> str:
    text = unescape(theirs).lower()
    return tokenized(_SPELLED.sub(lambda match: f" {_SPELLINGS[match[1]]}", f" {text} "))


def post_examples(
    lines: Sequence[Row],
    tally: Tally,
    split: str,
    oracle: bool,
    bank_size: int,
    styles: StyleLabeller,
) -> Iterator[Row]:
    """`lines` share a post. Their test file holds no replies, so those come from other lines."""
    # Labelled replies come first, and the order of files and lines decides nothing.
    lines = sorted(lines, key=lambda line: (line["post"] is None, fingerprint(line)))
    asked = next((line for line in lines if line["by_post"] is not None), None)
    made: set[str] = set()
    used = None
    for line in lines:
        if line["sentences"] is None:
            continue
        sentences = [s | {"tokens": t} for s in line["sentences"] if (t := _tokens(s))]
        target = " ".join(sentence["tokens"] for sentence in sentences)
        source = _query_source(line, split, oracle)
        found = line if source == "target" else asked
        if not target:
            tally.dropped["empty_reply"] += 1
        elif target in made:
            tally.dropped["repeated_reply"] += 1
        elif not found or found[f"by_{source}"] is None:
            tally.dropped[f"no_passages_by_{source}"] += 1
        elif not (post := retokenized(found["post"])):
            tally.dropped["empty_post"] += 1
        else:
            made.add(target)
            used = asked if found is asked else used
            passages, bank = _evidence(found[f"by_{source}"], bank_size)
            yield {
                "sample_id": f"{line['thread_id']}/{text_id(target)}",
                "thread_id": line["thread_id"],
                "context_id": f"{line['thread_id']}/",
                "split": split,
                "query_source": source,
                "depth": 0,
                "post": post,
                "history": [],
                "passages": passages,
                "bank": bank,
                "sentences": [_planned(s, bank, source, styles, tally) for s in sentences],
            }
    tally.dropped["unused_post"] += sum(x["sentences"] is None and x is not used for x in lines)


def _tokens(part: Row) -> str:
    return retokenized(part["tokens"])


def _query_source(line: Row, split: str, oracle: bool) -> str:
    if split == "test":
        return "target" if oracle else "post"
    return "post" if line["by_target"] is None else "target"


def _evidence(theirs: Sequence[Row], bank_size: int) -> tuple[list[Row], list[Row]]:
    """The passages, and a bank of every one's first keyphrase, then every second, each once."""
    kept = [(tokens, passage["phrases"]) for passage in theirs if (tokens := _tokens(passage))]
    passages = [{"passage_id": text_id(tokens), "tokens": tokens} for tokens, _ in kept]
    bank: dict[str, Row] = {}
    for turn in zip_longest(*(phrases for _, phrases in kept), fillvalue=""):
        for passage, tokens in zip(passages, map(retokenized, turn), strict=True):
            if tokens:
                bank.setdefault(tokens, {"passage_id": passage["passage_id"], "tokens": tokens})
            if len(bank) == bank_size:
                return passages, list(bank.values())
    return passages, list(bank.values())


def _planned(
    sentence: Row, bank: Sequence[Row], source: str, styles: StyleLabeller, tally: Tally
) -> Row:
    tokens, style = sentence["tokens"], sentence["style"]
    if style == "content":
        style = "claim" if styles.label(tokens) == "claim" else "premise"
    if source == "target" and sentence["phrases"] is not None:
        theirs = set(map(retokenized, sentence["phrases"]))
        selected = [at for at, phrase in enumerate(bank) if phrase["tokens"] in theirs]
        tally.counted["selections_kept"] += len(selected)
        tally.counted["selections_outside_bank"] += len(theirs) - len(selected)
    else:  # their selections are from the target's passages, so the post's get our rule
        stems = set(content_stems(tokens.split()))
        phrases = (content_stems(phrase["tokens"].split()) for phrase in bank)
        selected = [at for at, phrase in enumerate(phrases) if not stems.isdisjoint(phrase)]
    return {"tokens": tokens, "style": style or styles.label(tokens), "selected": selected}
