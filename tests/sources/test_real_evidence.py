"""Real pages, crawls, abstracts and vectors. These tests skip where they are absent."""

from rejoinder.bench import article_bodies
from rejoinder.sources.abstracts import read_abstracts
from rejoinder.sources.documents import read_articles
from rejoinder.sources.paths import expand
from rejoinder.sources.vectors import read_vectors
from rejoinder.store.tally import Tally


def load(folder, read):
    tally = Tally()
    rows = [row for path in expand("", [str(folder)]) for row in read(path, tally, 0)]
    return rows, tally


def test_the_bodies_of_the_times(real_data):
    scores = article_bodies.measure(real_data / "formats/nytimes", article_bodies.ours)
    assert len(scores["f1"]) == 12
    assert scores["mean_f1"] >= 0.95


def test_a_folder_of_saved_pages(real_data):
    articles, tally = load(real_data / "formats/nytimes", read_articles)
    assert len(articles) == 24 + 12  # pages, and reference texts
    assert tally.dropped == {"section_front": 1, "interactive_page": 1, "file_without_text": 1}
    assert not tally.counted["unknown_nytimes_layout"]


def test_every_response_of_a_crawl_is_kept_or_counted(real_data):
    articles, tally = load(real_data / "formats/warc", read_articles)
    urls = {article["url"] for article in articles}
    assert "https://commoncrawl.org/blog/march-april-2024-newsletter" in urls
    assert "https://commoncrawl.org/" not in urls
    assert len(articles) + tally.dropped["section_front"] == 16


def test_dbpedia(real_data):
    abstracts, _ = load(real_data / "formats/dbpedia", read_abstracts)
    by_title = {row["title"]: row["abstract"] for row in abstracts}
    assert len(by_title) == 22
    assert "1931 \N{EN DASH} December" in by_title['"Big Ed" Wilkes']


def test_glove(real_data):
    vectors = read_vectors(real_data / "vectors/glove.6B.300d.sample.txt.gz", {"the", "qqqq"})
    assert {word: len(vector) for word, vector in vectors.items()} == {"the": 300}
