"""A sample and its passages, made into an example: bank, selection labels, styles (4.4, 4.5)."""

from collections.abc import Sequence
from itertools import zip_longest

from rejoinder.config.data_settings import ExampleSettings
from rejoinder.records import Debate, Turn
from rejoinder.store.rows import (
    ExampleInput,
    ExampleRow,
    PassagePhrases,
    Sample,
    SampleText,
    TargetSentence,
    Tokens,
)
from rejoinder.store.schemas import AUTHOR, NO_PASSAGE, OTHER
from rejoinder.text.content import stem_set
from rejoinder.text.sentences import split_sentences
from rejoinder.text.styles import StyleRules
from rejoinder.text.tokens import tokenized


def debate_of(sample: SampleText) -> Debate:
    turns = (
        Turn("author" if turn["speaker"] == AUTHOR else "other", turn["text"])
        for turn in sample["history"]
    )
    return Debate(sample["title"], sample["post"], tuple(turns))


def build_example(
    sample: Sample,
    passages: Sequence[PassagePhrases],
    settings: ExampleSettings,
    styles: StyleRules,
    spoken: Sequence[str] = (),
) -> ExampleRow:
    """`passages` come best first. `spoken` are phrases from the debate itself."""
    given = build_input(debate_of(sample), passages, settings, spoken)
    bank_stems = [stem_set(phrase["tokens"]) for phrase in given["bank"]]
    sentences: list[TargetSentence] = []
    for tokens in map(tokenized, split_sentences(sample["target"])):
        stems = stem_set(tokens)
        selected = [at for at, phrase in enumerate(bank_stems) if not stems.isdisjoint(phrase)]
        sentences.append({"tokens": tokens, "style": styles.label(tokens), "selected": selected})
    return {
        "sample_id": sample["sample_id"],
        "thread_id": sample["thread_id"],
        "context_id": sample["context_id"],
        "split": sample["split"],
        "query_source": sample["query_source"],
        "depth": sample["depth"],
        **given,
        "sentences": sentences,
    }


def build_input(
    debate: Debate,
    passages: Sequence[PassagePhrases],
    settings: ExampleSettings,
    spoken: Sequence[str] = (),
) -> ExampleInput:
    """The part of an example that needs no target."""
    bank = build_bank([(p["passage_id"], p["phrases"]) for p in passages], settings)
    sourced = {phrase["tokens"] for phrase in bank}
    bank += [{"passage_id": NO_PASSAGE, "tokens": p} for p in spoken if p not in sourced]
    return {
        "post": tokenized(debate.opinion),
        "history": [
            {
                "speaker": AUTHOR if turn.speaker == "author" else OTHER,
                "tokens": tokenized(turn.text),
            }
            for turn in debate.history
        ],
        "passages": [{"passage_id": p["passage_id"], "tokens": p["tokens"]} for p in passages],
        "bank": bank,
    }


def build_bank(
    passages: Sequence[tuple[str, Sequence[str]]], settings: ExampleSettings
) -> list[Tokens]:
    """Every passage's first phrase, then every second, skipping those too like one already in.

    Each passage is given as its id and its phrases.
    """
    bank: list[Tokens] = []
    taken: list[set[str]] = []
    for turn in zip_longest(*(phrases for _, phrases in passages)):
        for (passage_id, _), phrase in zip(passages, turn, strict=True):
            if phrase is None:
                continue
            stems = stem_set(phrase)
            most_shared = settings.max_overlap * len(stems)
            if all(len(stems & other) <= most_shared for other in taken):
                bank.append({"passage_id": passage_id, "tokens": phrase})
                taken.append(stems)
                if len(bank) == settings.bank_size:
                    return bank
    return bank
