"""Articles, cut into passages (thesis 4.3.1)."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from rejoinder.config.data_settings import PassageSettings
from rejoinder.errors import UserError
from rejoinder.store.ids import text_id
from rejoinder.store.schemas import ArticleRow, PassageRow
from rejoinder.store.tally import MAX_WARNINGS, Tally, listing
from rejoinder.text.clean import plain_line
from rejoinder.text.debris import Debris
from rejoinder.text.prose import has_stop, prose_sentences
from rejoinder.text.wrapping import BULLET, INVISIBLE, PAGE_BREAK, unwrapped


class _Sentence(NamedTuple):
    text: str
    page: int  # on which it starts
    gap: str  # before it: a space, or a line break if it starts a paragraph


def article_passages(
    article: ArticleRow, tally: Tally, settings: PassageSettings
) -> Iterator[PassageRow]:
    """Passages that cover the article once, less its debris.

    All the sentences of a passage start on one page, so the page that is cited is right for each.
    """
    if is_short(article, settings):
        tally.dropped["short_article"] += 1
        return
    debris = Debris(article["text"])
    pages = groupby(_sentences(article["text"], debris), key=lambda sentence: sentence.page)
    runs = [run for _, sentences in pages for run in _runs(sentences, settings)]
    tally.dropped.update({f"debris_{kind}": count for kind, count in debris.found.items() if count})
    if not runs:
        tally.dropped["article_of_debris"] += 1
        return
    tally.counted["articles"] += 1
    is_paged = PAGE_BREAK in article["text"]
    for position, run in enumerate(runs):
        text = "".join(sentence.gap + sentence.text for sentence in run)[1:]
        yield PassageRow(
            passage_id=text_id(text.replace("\n", " ")),
            url=article["url"],
            text=text,
            article_id=article["article_id"],
            position=position,
            title=article["title"],
            author=article["author"],
            outlet=article["outlet"],
            date=article["date"],
            page=run[0].page if is_paged else None,
            path=article["path"],
        )


def is_short(article: ArticleRow, settings: PassageSettings) -> bool:
    least = max(settings.min_article_words, 1)
    return len(article["text"].split(maxsplit=least)) < least


def no_passage_error(tally: Tally) -> UserError:
    skipped = sorted(tally.skipped.items())[:MAX_WARNINGS]
    return UserError(
        f"The input gives no passage (dropped: {listing(tally.dropped) or 'nothing'}). "
        "An article needs passages.min_article_words words of `text`."
        + "".join(f"\nSkipped {name}: {why}." for name, why in skipped)
    )


def _runs(sentences: Iterable[_Sentence], settings: PassageSettings) -> list[list[_Sentence]]:
    """An ending too short to stand joins the last run. A heading stays with what follows it."""
    runs: list[list[_Sentence]] = []
    run: list[_Sentence] = []
    words = 0
    for sentence in sentences:
        run.append(sentence)
        words += sentence.text.count(" ") + 1
        is_enough = len(run) >= settings.sentences and words > settings.longer_than
        if is_enough and (has_stop(sentence.text) or words > 3 * settings.longer_than):
            runs.append(run)
            run, words = [], 0
    if runs:
        runs[-1] += run
    return runs or [run]


def _sentences(text: str, debris: Debris) -> Iterator[_Sentence]:
    page = 1
    for paragraph in unwrapped(INVISIBLE.sub(_visible, text)):
        if bullet := BULLET.match(paragraph.lstrip(PAGE_BREAK)):
            paragraph = paragraph.replace(bullet[0], "", 1)
        parts = [debris.without_inline(plain_line(part)) for part in paragraph.split(PAGE_BREAK)]
        page_ends = list(accumulate(len(part) + bool(part) for part in parts))
        sentences = prose_sentences(" ".join(filter(None, parts)))
        start, gap = 0, "\n"
        for sentence, is_debris in zip(sentences, debris.mark(sentences), strict=True):
            if not is_debris:
                yield _Sentence(sentence, page + bisect_right(page_ends, start), gap)
            start, gap = start + len(sentence) + 1, "\n" if is_debris else " "
        page += len(parts) - 1


def _visible(mark: re.Match[str]) -> str:
    """A soft hyphen at a line's end is kept for `unwrapped`, which joins the word."""
    ends_line = mark.string.startswith(("\n", "\r"), mark.end())
    return mark[0] if mark[0] == "\u00ad" and ends_line else ""
