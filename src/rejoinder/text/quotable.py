"""The sentences of a passage that a reply may quote."""

import re

from rejoinder.text.debris import Debris
from rejoinder.text.prose import OPENING, has_stop, prose_sentences, starts_sentence

# These end in a stop, but are a section's or a table's number, a note in square brackets, or a row
# of a table with dots between its cells.
_NO_SENTENCE = re.compile(r"^((Table|Figure|Fig\.) )?([IVX]+|[A-Z]|\d+)\.$|^\[[^]]*\]\.$|\.{6}")


def quotable_sentences(text: str) -> list[str]:
    """The whole sentences of a passage's text, just as they were when the passage was cut.

    Headings, a list's lead-in and its fragments are left out. So is debris, which only the
    passages of an earlier release still hold.
    """
    debris, has_capitals = Debris(text), text != text.lower()
    quotable = []
    for paragraph in text.split("\n"):
        sentences = prose_sentences(paragraph.strip())
        quotable += [
            sentence
            for sentence, is_debris in zip(sentences, debris.mark(sentences), strict=True)
            if not is_debris and _is_whole(sentence, has_capitals)
        ]
    return quotable


def _is_whole(sentence: str, has_capitals: bool) -> bool:
    trails_off = sentence.endswith(("...", "\u2026"))
    starts = starts_sentence(sentence.lstrip(OPENING + " ")) or not has_capitals
    has_words = any(map(str.isalpha, sentence)) and not _NO_SENTENCE.search(sentence)
    return starts and has_stop(sentence) and not trails_off and has_words
