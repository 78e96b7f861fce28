"""Token F1 of extracted article bodies against reference texts, and the pages read in a second.

The folder holds NAME.html.gz and, beside each page that is to be scored, NAME.gold.txt.
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

from rejoinder.errors import UserError
from rejoinder.sources.formats.article_body import article_blocks
from rejoinder.sources.formats.markup import blocks_text, parsed
from rejoinder.sources.lines import opened
from rejoinder.sources.pages import Page, page_article, page_html
from rejoinder.store.tally import Tally


def ours(page: Page) -> str:
    article = page_article(page, Tally())
    return article.text if article else ""


def general(page: Page) -> str:
    return blocks_text(article_blocks(parsed(page_html(page))))


def token_f1(text: str, reference: str) -> float:
    """Over bags of lower-case words."""
    found, expected = (Counter(re.findall(r"\w+", t.lower())) for t in (text, reference))
    return 2 * (found & expected).total() / (found.total() + expected.total())


def measure_both(folder: Path) -> dict[str, Any]:
    if not any(folder.glob("*.gold.txt")):
        raise UserError(f"{folder} holds no reference text named NAME.gold.txt.")
    return {way.__name__: measure(folder, way) for way in (ours, general)}


def measure(folder: Path, extract: Callable[[Page], str]) -> dict[str, Any]:
    scores, seconds = {}, 0.0
    for gold in sorted(folder.glob("*.gold.txt")):
        name = gold.name.removesuffix(".gold.txt")
        with opened(folder / f"{name}.html.gz") as file:
            page = Page(file.read())
        start = time.process_time()
        text = extract(page)
        seconds += time.process_time() - start
        scores[name] = round(token_f1(text, gold.read_text("utf-8")), 4)
    return {
        "mean_f1": round(mean(scores.values()), 4),
        "pages_per_cpu_second": round(len(scores) / seconds),
        "f1": scores,
    }
