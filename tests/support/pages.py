"""A root for the reply page, which needs neither Spark nor a model. Its texts are model-written."""

from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace as Record

from rejoinder.reply import Replier, index
from rejoinder.text.quotable import quotable_sentences
from support.debates import write_lines
from support.replies import DOCUMENTS

TITLE = "Notes on trams & *more*"


class ByPlace:
    """In place of the stance model: a passage's last sentence is for, and its others against."""

    def find(self, retriever, points, sides):
        (hit,) = retriever.search(points.claim, 1)
        *others, last = (
            Record(candidate=Record(passage=hit, text=text), point=points.claim, confidence=0.9)
            for text in quotable_sentences(hit.text)
        )
        return Record(sides={"against": others, "for": [last]})


def page_root(folder):
    rows = [
        {"url": url, "text": text, "title": TITLE, "date": "2024-05-01"}
        for url, text in DOCUMENTS.items()
    ]
    index(write_lines(folder / "news.jsonl", rows), folder / "root")
    return folder / "root"


def quick_replier(root):
    replier = Replier(root, systems=[Path(__file__).with_name("gated.py")])
    replier._finder = ByPlace()
    return replier


@contextmanager
def held_up(root):
    """Within it, a reply stops after its first sentence."""
    (root / "wait").touch()
    try:
        yield
    finally:
        (root / "wait").unlink()
