"""How often `rebuttal` quotes the other side, in debates where each document's side is known.

The file is ArguAna as JSON lines of `id`, `thesis`, `side` (pro or con), `point`, `counter` and
`split`. A point is on its side of the thesis, and its counter on the other.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rejoinder.errors import UserError
from rejoinder.progress import bar
from rejoinder.reply import DeclinedError, Replier, index
from rejoinder.sources.lines import read_records, text_field
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally

_OTHER = {"pro": "con", "con": "pro"}
_MOTIONS = (
    (r"this house (?:believes|thinks)(?: that|,)? (?!in\b)", ""),
    (r"this house believes in ", "We should support "),
    (r"this house (?:would|should|will) ", "We should "),
    (r"this house (?:supports|wants|welcomes) ", "We should support "),
)


class Point(NamedTuple):
    thesis: str
    side: str
    point: str
    counter: str
    split: str


class Source(NamedTuple):
    thesis: str
    side: str


def measure(
    file: AnyPath, split: str, debates: int, system: str, overrides: Sequence[str]
) -> dict[str, dict[str, float]]:
    """All the split is indexed. `debates` draws a seeded sample to ask about, and 0 asks all."""
    points = [p for p in read_records(file, _point, Tally(), 0) if p.split == split]
    if not points:
        raise UserError(f"{file} has no row whose `split` is {split}.")
    theses = sorted({point.thesis for point in points})
    asked = Random(0).sample(theses, min(debates or len(theses), len(theses)))
    with TemporaryDirectory() as folder:
        sources = _index(points, Path(folder), overrides)
        replier = Replier(Path(folder, "root"), overrides=overrides)
        return {
            name: _score(replier, system, list(_opinions(points, asked, side)), sources)
            for name, side in (("motions", "pro"), ("objections", "con"))
        }


def _point(row: dict[str, Any]) -> Point:
    point = Point(*(text_field(row, name) for name in Point._fields))
    if point.side not in _OTHER:
        raise ValueError("`side` is neither pro nor con")
    return point


def _index(points: Sequence[Point], folder: Path, overrides: Sequence[str]) -> dict[str, Source]:
    """Returns each document's source, by its link. No title or link gives its side away."""
    documents = [
        (text, Source(point.thesis, side))
        for point in points
        for text, side in ((point.point, point.side), (point.counter, _OTHER[point.side]))
    ]
    links = [f"https://arguana.example/{number}" for number in range(len(documents))]
    rows = ({"url": link, "text": text} for link, (text, _) in zip(links, documents, strict=True))
    (folder / "points.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    index([folder / "points.jsonl"], folder / "root", overrides=overrides)
    return {link: source for link, (_, source) in zip(links, documents, strict=True)}


def _opinions(
    points: Sequence[Point], theses: Sequence[str], side: str
) -> Iterator[tuple[str, Source]]:
    """The motion as a statement, or else the heading of the first point against it."""
    for thesis in theses:
        headings = (p.point.split("\n")[0] for p in points if (p.thesis, p.side) == (thesis, side))
        if opinion := _statement(thesis) if side == "pro" else next(headings, ""):
            yield opinion, Source(thesis, side)


def _statement(motion: str) -> str:
    for pattern, plain in _MOTIONS:
        motion = re.sub(f"^{pattern}", plain, motion, flags=re.IGNORECASE)
    return motion


def _score(
    replier: Replier, system: str, opinions: list[tuple[str, Source]], sources: dict[str, Source]
) -> dict[str, float]:
    quotes, seconds, answered = Counter[str](), [], 0
    with bar(system, len(opinions)) as progress:
        for done, (opinion, own) in enumerate(opinions):
            progress.show(done, note="opinions")
            started = time.perf_counter()
            try:
                reply = replier.reply(opinion, system=system)
            except DeclinedError:
                continue
            seconds.append(time.perf_counter() - started)
            answered += 1
            links = {passage.passage_id: passage.url for passage in reply.evidence}
            for source in (sources[links[s.passage_ids[0]]] for s in reply.sentences):
                side = "same_side" if source.side == own.side else "other_side"
                quotes[side if source.thesis == own.thesis else "other_debate"] += 1
    shares = {
        name: quotes[name] / (quotes.total() or 1)
        for name in ("other_side", "same_side", "other_debate")
    }
    counts = {"opinions": len(opinions), "answered": answered, "quotes": quotes.total()}
    return counts | shares | {"median_s": median(seconds or [0])}
