"""The evidence and the tagger that are fetched as archives, and a site that crawls lack."""

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.errors import UserError
from rejoinder.sources.download.catalogue import ARCHIVES, TAGGERS
from rejoinder.spark_jobs.tagger import fetch_tagger
from support.commands import rejoinder, show
from support.mirror import INDEX

SITE = "news.example"
CRAWLS = [f"CC-MAIN-{year}-{week}" for year in (2024, 2023, 2022) for week in (50, 30, 10)]
TEXT = "The town of Orvale opened its tram line in May.\nFares have not risen since then."
# The columns that each publisher's files have.
ROWS = {
    "cc-news": {"domain": SITE, "date": "2017-12-11 20:19:05", "description": "", "image_url": ""},
    "wikipedia": {"id": "12"},
}


def publish(mirror, archive, content):
    mirror.files[archive.url.removeprefix("https:/")] = content


@pytest.mark.parametrize("name", ROWS)
def test_evidence_is_fetched_checked_and_indexed(download, mirror, data, tmp_path, name):
    row = ROWS[name] | {"url": f"https://{SITE}/trams", "title": "Trams", "text": TEXT}
    pq.write_table(pa.Table.from_pylist([row]), table := io.BytesIO())
    publish(mirror, ARCHIVES[name], table.getvalue()[:-20])
    assert "arrived damaged" in download(name).err
    publish(mirror, ARCHIVES[name], table.getvalue())
    assert "not the known one" in download(name).err
    assert download(name, "--no-checksum").out == f"{data / name}.parquet\n"

    assert rejoinder("index", f"{data / name}.parquet", "--root", tmp_path / "root").status == 0
    (passage,) = show("passages", tmp_path / "root")
    assert (passage["url"], passage["text"].split()) == (row["url"], TEXT.split())


def test_a_site_that_crawls_lack_is_given_up_after_one_of_each_year(download, mirror):
    for crawl in CRAWLS:
        mirror.add_page(crawl, f"https://{SITE}/", "Barred", status="403")
    done = download(SITE)
    assert (done.status, "not_200 3" in done.err, "download cc-news" in done.err) == (2, True, True)
    asked = {request.path for request in mirror.asked(f"{INDEX}/CC")}
    assert asked == {f"{INDEX}/{crawl}-index" for crawl in CRAWLS[::3]}


def test_a_site_that_only_old_crawls_have_is_taken_from_those(download, mirror):
    mirror.crawls = {crawl: [] for crawl in CRAWLS}
    for crawl in CRAWLS[6:8]:
        mirror.add_page(crawl, f"https://{SITE}/{crawl}", f"A story of {crawl}")
    assert "2 pages" in download(SITE, "--pages", 2).err
    assert not mirror.asked(f"{INDEX}/{CRAWLS[1]}")


def test_the_driver_puts_the_pretrained_tagger_in_the_root(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("metadata/part-00000", "{}")
    publish(mirror, TAGGERS["pos_anc"], content.getvalue())
    fetch_tagger("pos_anc", tmp_path / "data", mirror.url)
    assert (tmp_path / "data/metadata/part-00000").read_text() == "{}"


def test_a_mistyped_tagger_is_named(tmp_path, monkeypatch, capsys):
    """Spark NLP's Python runs as it is. Its Java, which would ask its host, answers "not found"."""
    internal = pytest.importorskip("sparknlp.internal")
    from rejoinder.spark_jobs.perceptron import download_tagger

    monkeypatch.setattr(internal._GetResourceSize, "__init__", lambda *_: None)
    monkeypatch.setattr(internal._GetResourceSize, "apply", lambda _: "-1")
    with pytest.raises(UserError, match=r"no tagger named 'pos_ank'.*pos_anc"):
        download_tagger("pos_ank", tmp_path)
    assert capsys.readouterr().out == ""
