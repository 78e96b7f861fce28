"""A passage's candidate phrases (thesis 4.4)."""

from collections.abc import Iterator, Sequence

from rejoinder.config.data_settings import PhraseSettings
from rejoinder.store.schemas import PassageRow, PhraseRow
from rejoinder.text.chunks import noun_phrases, verb_phrases
from rejoinder.text.content import content_stem
from rejoinder.text.sentences import split_sentences
from rejoinder.text.tagger import tag
from rejoinder.text.terms import whole_words
from rejoinder.text.tokens import split_words


def sentence_words(text: str) -> list[list[str]]:
    return [split_words(sentence) for sentence in split_sentences(whole_words(text))]


def text_phrases(text: str, settings: PhraseSettings) -> list[str]:
    """By the embedded tagger, for a text that is no passage."""
    phrases = (
        phrase
        for words in sentence_words(text)
        for phrase in sentence_phrases(list(map(str.lower, words)), tag(words), settings)
    )
    return list(dict.fromkeys(phrases))


def with_phrases(passage: PassageRow, settings: PhraseSettings) -> PhraseRow:
    """By the embedded tagger."""
    sentences = sentence_words(passage["text"])
    tags = [found for words in sentences for found in tag(words)]
    return with_tagged_phrases(passage, sentences, tags, settings)


def with_tagged_phrases(
    passage: PassageRow,
    sentences: Sequence[Sequence[str]],
    tags: Sequence[str],
    settings: PhraseSettings,
) -> PhraseRow:
    """`tags` are those of all the sentences' words in a row, from any tagger."""
    tokens: list[str] = []
    phrases: list[str] = []
    for words in sentences:
        lowered = list(map(str.lower, words))
        phrases += sentence_phrases(lowered, tags[len(tokens) : len(tokens) + len(words)], settings)
        tokens += lowered
    return {**passage, "tokens": " ".join(tokens), "phrases": list(dict.fromkeys(phrases))}


def sentence_phrases(
    tokens: Sequence[str], tags: Sequence[str], settings: PhraseSettings
) -> Iterator[str]:
    """In reading order, so a verb phrase comes before the noun phrase inside it."""
    for start, end in sorted(noun_phrases(tags) + verb_phrases(tags)):
        phrase = tokens[start + (tags[start] == "POS") : end]
        if settings.min_tokens <= len(phrase) <= settings.max_tokens and any(
            map(content_stem, phrase)
        ):
            yield " ".join(phrase)
