"""A larger corpus from a real one: copies that read alike to every stage, but share no text."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import pyzstd

from rejoinder.config.files import locate
from rejoinder.config.inputs import Inputs
from rejoinder.config.settings import Settings
from rejoinder.sources.abstracts import read_abstracts
from rejoinder.sources.debates import read_debates
from rejoinder.sources.documents import read_articles
from rejoinder.sources.lexicons import load_lexicon, load_toxic_list
from rejoinder.sources.paths import expand
from rejoinder.store.paths import replacing
from rejoinder.store.schemas import Row
from rejoinder.store.tables import chunked
from rejoinder.store.tally import Tally
from rejoinder.text.content import content_stem

GROUP = 32  # words change places in groups of this many
COPIES_PER_FILE = 10
COUNTED_ROWS = 200_000  # of each kind, to rank the words by

_TEXT_FIELDS = ("title", "text", "abstract")
_WORD = re.compile(r"([A-Za-z]{4,})")
# What cleaning and the filters look for.
_MARKUP = re.compile(
    r"https?|nbsp|quot|(block)?quote|strong|font|color|size|center|list|span|originally|posted"
    r"|deleted|removed|confirmed|delta|point|awarded|hello|users|footnote|moderators|happy"
    r"|cmving|comment|post|submission|thread|sorry|rule"
)


def multiplied(
    inputs: Inputs, times: Mapping[str, int], settings: Settings, folder: Path
) -> Inputs:
    """The inputs, with files of copies that make each kind so many times as large.

    In a copy, each content word gives way to one that is about as common. So lengths, the
    filters' shares and the frequencies of words stay, but no article or query comes twice.
    """
    readers = {kind: partial(_rows, kind, inputs.patterns(kind), settings) for kind in times}
    ranked = cache(partial(_ranked_words, list(readers.values()), settings))
    larger = {kind: [*inputs.patterns(kind)] for kind in times}
    for kind, rows in readers.items():
        for numbers in chunked(range(1, times[kind]), COPIES_PER_FILE):
            path = folder / f"{kind}-{numbers[0]}-{numbers[-1]}.jsonl.zst"
            if not path.exists():  # or else an earlier run has written it
                _write(path, rows(), {number: _swaps(ranked(), number) for number in numbers})
            larger[kind].append(str(path))
    return replace(inputs, **larger)


def _write(path: Path, rows: Iterator[Row], swaps: Mapping[int, dict[str, str]]) -> None:
    with (
        replacing(path) as draft,
        pyzstd.open(str(draft), "wt", level_or_option=1, encoding="utf-8") as file,
    ):
        file.writelines(f"{json.dumps(copy)}\n" for row in rows for copy in _copies(row, swaps))


def _rows(kind: str, patterns: Sequence[str], settings: Settings) -> Iterator[Row]:
    """In the kind's plain format."""
    share = settings.inputs.max_malformed_share
    for path in expand(f"--{kind}", patterns):
        if kind == "abstracts":
            yield from read_abstracts(path, Tally(), share)
        elif kind == "news":
            articles = read_articles(
                path,
                Tally(),
                share,
                settings.passages.urls,
                text_field=settings.passages.text_field,
            )
            yield from ({"url": row["url"], "text": row["text"]} for row in articles)
        else:
            threads = settings.threads
            records = read_debates(path, Tally(), threads.subreddit, share, threads.column_names)
            yield from (_plain(record) for record in records if record["body"] is not None)


def _plain(record: Row) -> Row:
    body, parent = record.pop("body"), record["parent_id"]
    return record | {"text": body, "parent_id": record["thread_id"] if parent == "" else parent}


def _ranked_words(readers: Sequence[Callable[[], Iterator[Row]]], settings: Settings) -> list[str]:
    """Those that may change, commonest first."""
    counts: Counter[str] = Counter()
    for rows in readers:
        for row in islice(rows(), COUNTED_ROWS):
            counts.update(_WORD.findall(" ".join(row.get(f, "") for f in _TEXT_FIELDS).lower()))
    lexicon = load_lexicon(locate("lexicon", settings.domain.lexicon))
    lists = (lexicon.inside, lexicon.outside, load_toxic_list(settings.samples))
    return [
        word
        for word, _ in counts.most_common()
        if content_stem(word)
        and not _MARKUP.fullmatch(word)
        and not any(listed.find(word) for listed in lists)
    ]


def _swaps(ranked: Sequence[str], number: int) -> dict[str, str]:
    """Past the last plain shift, each group gets a shift of its own."""
    return {
        case(word): case(group[(at + number + number // GROUP * rank) % len(group)])
        for rank, group in enumerate(chunked(ranked, GROUP), start=1)
        for at, word in enumerate(group)
        for case in (str.lower, str.title)
    }


def _copies(row: Row, swaps: Mapping[int, dict[str, str]]) -> Iterator[Row]:
    texts = {field: _WORD.split(row[field]) for field in _TEXT_FIELDS if field in row}
    thread = row.get("thread_id")
    for number, swap in swaps.items():
        copy = {field: "".join(map(swap.get, parts, parts)) for field, parts in texts.items()}
        if thread:
            named = (field for field in ("thread_id", "id", "parent_id") if row[field] == thread)
            copy |= dict.fromkeys(named, f"{thread}-copy{number}")
        yield row | copy
