"""Articles, cut into passages (thesis 4.3.1)."""

from collections.abc import Iterator
from itertools import groupby

from rejoinder.config.settings import PassageSettings
from rejoinder.store.ids import text_id
from rejoinder.store.schemas import Row
from rejoinder.store.tally import Tally
from rejoinder.text.clean import plain_line
from rejoinder.text.sentences import split_sentences


def article_passages(article: Row, tally: Tally, settings: PassageSettings) -> Iterator[Row]:
    """Passages that cover the article once. An ending too short to stand joins the last one."""
    if is_short(article, settings):
        tally.dropped["short_article"] += 1
        return
    tally.counted["articles"] += 1
    passages: list[list[str]] = []
    sentences: list[str] = []
    words = 0
    for sentence in split_sentences(_plain_paragraphs(article["text"])):
        sentences.append(sentence)
        words += sentence.count(" ") + 1
        if len(sentences) >= settings.sentences and words > settings.longer_than:
            passages.append(sentences)
            sentences, words = [], 0
    if passages:
        passages[-1] += sentences
    for passage in passages or [sentences]:
        text = " ".join(passage)
        yield {"passage_id": text_id(text), "url": article["url"], "text": text}


def is_short(article: Row, settings: PassageSettings) -> bool:
    least = max(settings.min_article_words, 1)
    return len(article["text"].split(maxsplit=least)) < least


def _plain_paragraphs(text: str) -> str:
    """Only a blank line ends one, so that text wrapped to any width reads the same."""
    blocks = groupby(text.splitlines(), key=lambda line: not line.strip())
    return "\n".join(plain_line(" ".join(lines)) for blank, lines in blocks if not blank)
