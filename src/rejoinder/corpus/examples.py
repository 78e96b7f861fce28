"""A sample and its passages, made into an example: bank, selection labels, styles (4.4, 4.5)."""

from collections.abc import Sequence
from itertools import zip_longest

from rejoinder.config.settings import ExampleSettings
from rejoinder.store.schemas import NO_PASSAGE, Row
from rejoinder.text.content import stem_set
from rejoinder.text.sentences import split_sentences
from rejoinder.text.styles import StyleRules
from rejoinder.text.tokens import tokenized

_CARRIED = ("sample_id", "thread_id", "context_id", "split", "query_source", "depth")


def build_example(
    sample: Row,
    passages: Sequence[Row],
    settings: ExampleSettings,
    styles: StyleRules,
    spoken: Sequence[str] = (),
) -> Row:
    """`passages` are rows of PHRASES, best first. `spoken` are phrases from the debate itself."""
    given = build_input(sample, passages, settings, spoken)
    bank_stems = [stem_set(phrase["tokens"]) for phrase in given["bank"]]
    sentences = []
    for tokens in map(tokenized, split_sentences(sample["target"])):
        stems = stem_set(tokens)
        selected = [at for at, phrase in enumerate(bank_stems) if not stems.isdisjoint(phrase)]
        sentences.append({"tokens": tokens, "style": styles.label(tokens), "selected": selected})
    return {name: sample[name] for name in _CARRIED} | given | {"sentences": sentences}


def build_input(
    sample: Row, passages: Sequence[Row], settings: ExampleSettings, spoken: Sequence[str] = ()
) -> Row:
    """The part of an example that needs no target."""
    bank = build_bank(passages, settings)
    sourced = {phrase["tokens"] for phrase in bank}
    bank += [{"passage_id": NO_PASSAGE, "tokens": p} for p in spoken if p not in sourced]
    return {
        "post": tokenized(f"{sample['title']}\n{sample['post']}"),
        "history": [
            {"speaker": turn["speaker"], "tokens": tokenized(turn["text"])}
            for turn in sample["history"]
        ],
        "passages": [{"passage_id": p["passage_id"], "tokens": p["tokens"]} for p in passages],
        "bank": bank,
    }


def build_bank(passages: Sequence[Row], settings: ExampleSettings) -> list[Row]:
    """Every passage's first phrase, then every second, skipping those too like one already in."""
    bank: list[Row] = []
    taken: list[set[str]] = []
    for turn in zip_longest(*(passage["phrases"] for passage in passages)):
        for passage, phrase in zip(passages, turn, strict=True):
            if phrase is None:
                continue
            stems = stem_set(phrase)
            most_shared = settings.max_overlap * len(stems)
            if all(len(stems & other) <= most_shared for other in taken):
                bank.append({"passage_id": passage["passage_id"], "tokens": phrase})
                taken.append(stems)
                if len(bank) == settings.bank_size:
                    return bank
    return bank
