"""Opinions, and a root that holds a few documents and nothing else. All are model-written."""

from support.commands import rejoinder
from support.debates import write_lines
from support.studies import MARKUP

OPINION = "The minimum wage should be doubled"
SCRIPT_URL = "javascript:document.title='run'"
DOCUMENTS = {
    "https://news.example.org/bees": (
        "Urban beehives crowd out wild pollinators in the smaller parks. A count in the city found "
        "fewer bumblebees near rooftop hives. Keepers said that honey sales pay for flower beds. "
        "The council will study the figures in the spring."
    ),
    "https://news.example.org/trams": (
        "Free trams drew walkers and cyclists, and very few drivers. The transit office lost a "
        "third of its income. Repairs to the old depot were put off for two years."
    ),
    SCRIPT_URL: (
        f"Lighthouses guide fishing boats past the reef. {MARKUP} \x1b[2J Few remain, Zo\xeb says."
    ),
}


def documents_root(folder):
    rows = [{"url": url, "text": text} for url, text in DOCUMENTS.items()]
    news = write_lines(folder / "news.jsonl", rows)
    short = "--set=passages.min_article_words=5"
    done = rejoinder("prepare", "index", "--news", news, "--root", folder / "root", short)
    assert done.status == 0, done.err
    return folder / "root"
