import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.sources.documents import MAX_ARTICLE_CHARACTERS, read_articles
from rejoinder.sources.pages import MAX_PAGE_BYTES
from rejoinder.sources.urls import is_within
from rejoinder.store.tally import Tally
from support.news import TEXT, canonical, html, record

URL = "https://paper.test/bridge"
PAGE = html(head=canonical(URL)).encode()
LINE = json.dumps({"URL": URL, "Text": TEXT}).encode()
PACKED = gzip.compress(PAGE)
HTML = "Content-Type: text/html"
FILES = {
    "a.warc": record(URL, PAGE),
    "a.WARC.gz": gzip.compress(record(URL, kind="request")) + gzip.compress(record(URL, PAGE)),
    "wget.warc": record(
        f"<{URL}>",
        b"%x\r\n%s\r\n0\r\n\r\n" % (len(PACKED), PACKED),
        headers="content-type: TEXT/HTML\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked",
    ),
    "crawl-00001": record(URL, PAGE),
    "a.HTM": b"\xef\xbb\xbf" + PAGE.replace(b"\n", b"\r\n"),
    "a.html.gz": PACKED,
    "bridge": PAGE,
    "a.jsonl": LINE,
    "articles.2020.gz": gzip.compress(b"\xef\xbb\xbf\n" + LINE),
    "lines.txt": LINE,
    "a.csv": f'Url,TEXT\r\n{URL},"{TEXT}"\r\n'.encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content=None, urls=()):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        tally = Tally()
        articles = list(read_articles(tmp_path / name, tally, 0.05, urls))
        return [(article["url"], article["text"]) for article in articles], dict(tally.dropped)

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_article(read, name):
    assert read(name, FILES[name]) == ([(URL, TEXT)], {})


def test_parquet(read, tmp_path):
    pq.write_table(pa.table({"url": [URL], "text": [TEXT]}), tmp_path / "a.parquet")
    assert read("a.parquet") == ([(URL, TEXT)], {})


def test_a_file_with_no_address_is_cited_by_name_and_passes_the_filter(read):
    saved = TEXT.replace("\n", "\r\n").encode("utf-8-sig")
    assert read("a.TXT", saved, ["other.test"]) == ([("a.TXT", TEXT)], {})
    assert read("a.html", html().encode(), ["other.test"]) == ([("a.html", TEXT)], {})
    assert read("a.jsonl", LINE, ["other.test"]) == ([], {"other_url": 1})


def test_records_that_are_no_wanted_page_are_counted(read):
    records = [
        record("https://other.test/a", PAGE, "404 Not Found"),
        record(URL, PAGE, "404 Not Found"),
        record(URL, status="301 Moved"),
        record(URL, b"%PDF", headers="Content-Type: application/pdf"),
        record(URL, kind="revisit"),
        record(URL, PAGE, headers=f"{HTML}\r\nContent-Encoding: gzip"),
        record(URL, PAGE + b" " * MAX_PAGE_BYTES),
        record(
            URL,
            gzip.compress(bytes(MAX_PAGE_BYTES + 1), 1),
            "200 OK",
            f"{HTML}\r\nContent-Encoding: gzip",
        ),
        record(URL, PAGE),
    ]
    articles, dropped = read("a.warc", b"".join(records), ["paper.test"])
    assert articles == [(URL, TEXT)]
    assert dropped == {
        "other_url": 1,
        "non_200_record": 2,
        "non_html_record": 2,
        "undecodable_record": 1,
        "oversized_page": 2,
    }


@pytest.mark.parametrize("kept", [3, 40, 150, -20])
@pytest.mark.parametrize(("name", "pack"), [("a.warc", bytes), ("a.warc.gz", gzip.compress)])
def test_a_crawl_cut_short_is_counted(read, name, pack, kept):
    whole = pack(record(URL, PAGE))
    assert read(name, whole + whole[:kept])[1]["file_damaged"] == 1


@pytest.mark.parametrize(
    ("url", "site", "expected"),
    [
        ("http://blogs.nytimes.com:80/a", "NYTimes.com", True),
        ("https://nytimes.com", "https://www.nytimes.com/", True),
        ("https://www.nytimes.com/2019/01/a", "*.nytimes.com/2019/*", True),
        ("https://www.nytimes.com/2018/01/a", "nytimes.com/2019", False),
        ("https://notnytimes.com/a", "nytimes.com", False),
        ("https://nytimes.com.test/?from=nytimes.com", "nytimes.com", False),
        ("http://[broken", "nytimes.com", False),
    ],
)
def test_the_url_filter(url, site, expected):
    assert is_within(url, [site]) is expected


def test_a_binary_file_named_as_a_page_is_counted(read):
    assert read("a.html", PACKED) == ([], {"binary_page": 1})


def test_a_list_of_pages_and_an_oversized_text_are_counted(read):
    assert read("manifest.jsonl", b'{"file": "a.html"}\n' * 9) == ([], {"file_without_text": 1})
    assert read("a.txt", b"a" * (MAX_ARTICLE_CHARACTERS + 9)) == ([], {"oversized_article": 1})
