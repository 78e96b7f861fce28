"""The sentences of a passage that a reply may quote."""

from rejoinder.text.debris import Debris
from rejoinder.text.prose import OPENING, has_stop, prose_sentences, starts_sentence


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
    return starts and has_stop(sentence) and not trails_off and any(map(str.isalpha, sentence))
