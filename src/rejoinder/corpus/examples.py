"""A sample and its passages, made into an example: bank, selection labels, styles (4.4, 4.5)."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rejoinder.config.data_settings import ExampleSettings, PhraseSettings
from rejoinder.corpus.subject import Subject, nearness, subject_of, topics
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
from rejoinder.text.styles import StyleLabeller
from rejoinder.text.tokens import holds, tokenized

USUAL_LENGTHS = PhraseSettings(min_tokens=2, max_tokens=10)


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
    styles: StyleLabeller,
    spoken: Sequence[str] = (),
    lengths: PhraseSettings = USUAL_LENGTHS,
) -> ExampleRow:
    """`passages` come best first. `spoken` are phrases from the debate itself.

    `lengths` are those of the bank's phrases, which a sentence's own wording keeps to.
    """
    given = build_input(debate_of(sample), passages, settings, spoken)
    bank_stems = [stem_set(phrase["tokens"]) for phrase in given["bank"]]
    subject = subject_of(debate_of(sample)) if settings.selection == "closest" else None
    sentences: list[TargetSentence] = []
    for text in split_sentences(sample["target"]):
        stems = stem_set(tokens := tokenized(text))
        selected = [at for at, phrase in enumerate(bank_stems) if not stems.isdisjoint(phrase)]
        sentences.append({"tokens": tokens, "style": styles.label(tokens), "selected": selected})
        if subject is not None:
            own = _own_phrases(text, settings, lengths)
            sentences[-1] = _worded(sentences[-1], own, bank_stems, subject)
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


def _worded(
    sentence: TargetSentence, own: Sequence[str], bank: Sequence[set[str]], subject: Subject
) -> TargetSentence:
    """The sentence with only the phrase most like one of its `own`, by Jaccard's measure on stems.

    People seldom repeat a phrase of the news word for word, and a realiser learns to say its plan
    only if, in training, the plan is in the sentence's words. So its own phrase is kept too. Where
    the bank has none like it, the one nearest to the subject teaches the same.
    """
    stems = {phrase: stem_set(phrase) for phrase in own if holds(sentence["tokens"], phrase)}
    likeness = {
        (at, phrase): len(stems[phrase] & bank[at]) / len(stems[phrase] | bank[at])
        for at in sentence["selected"]
        for phrase in stems
        if not stems[phrase].isdisjoint(bank[at])
    }
    if likeness:
        at, wording = max(likeness, key=likeness.__getitem__)
        return {**sentence, "selected": [at], "wording": wording}
    nearest = max(stems, key=lambda phrase: nearness(phrase, subject), default=None)
    return {**sentence, "selected": [], "wording": nearest}


def _own_phrases(text: str, settings: ExampleSettings, lengths: PhraseSettings) -> list[str]:
    """Of the kinds that the bank has."""
    from rejoinder.corpus.phrases import text_phrases  # the tagger takes a second to load

    phrases = text_phrases(text, lengths)
    return topics(phrases) if settings.bank == "subject" else phrases


def build_input(
    debate: Debate,
    passages: Sequence[PassagePhrases],
    settings: ExampleSettings,
    spoken: Sequence[str] = (),
) -> ExampleInput:
    """The part of an example that needs no target."""
    offered = [(passage["passage_id"], passage["phrases"]) for passage in passages]
    if settings.bank == "subject":
        offered = [(passage_id, topics(phrases)) for passage_id, phrases in offered]
    bank = build_bank(offered, settings, subject_of(debate) if settings.bank == "subject" else None)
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
    passages: Sequence[tuple[str, Sequence[str]]],
    settings: ExampleSettings,
    subject: Subject | None = None,
) -> list[Tokens]:
    """Every passage's first phrase, then every second, skipping those too like one already in.

    Each passage is given as its id and its phrases. With a `subject`, the phrases nearest to it
    come first.
    """
    offered: Iterable[Tokens] = (
        {"passage_id": passage_id, "tokens": phrase}
        for turn in zip_longest(*(phrases for _, phrases in passages))
        for (passage_id, _), phrase in zip(passages, turn, strict=True)
        if phrase is not None
    )
    if subject:
        offered = sorted(offered, key=lambda phrase: -nearness(phrase["tokens"], subject))
    bank: list[Tokens] = []
    taken: list[set[str]] = []
    for phrase in offered:
        stems = stem_set(phrase["tokens"])
        most_shared = settings.max_overlap * len(stems)
        if all(len(stems & other) <= most_shared for other in taken):
            bank.append(phrase)
            taken.append(stems)
            if len(bank) == settings.bank_size:
                break
    return bank
