import gzip
import re
import signal
import subprocess
from pathlib import Path

import pytest
from fastwarc.warc import ArchiveIterator

from rejoinder.sources.download.integrity import holds_page
from rejoinder.sources.download.shelf import Shelf
from rejoinder.sources.paths import expand
from support.commands import REJOINDER
from support.mirror import FILES, INDEX, Answer, cut, flipped, refusal, untouched, warc_record

SITE = "news.example"
NEW, OLD = "CC-MAIN-2020-05", "CC-MAIN-2019-35"


def add_stories(mirror, count, crawl=NEW):
    urls = [f"https://{SITE}/{number:03}" for number in range(count)]
    for url in urls:
        mirror.add_page(crawl, url, f"{url} in {crawl}")
    return urls


def pages(folder):
    """The address and body of every record that --news would be given, by another parser."""
    found = []
    for path in expand("--news", [str(folder)]):
        with path.open("rb") as file:
            found += [
                (record.headers["WARC-Target-URI"], record.reader.read().decode())
                for record in ArchiveIterator(file)
            ]
    return sorted(found)


def addresses(folder):
    return [url for url, _ in pages(folder)]


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr("rejoinder.sources.download.shelf.PAGES_A_FILE", 4)
    monkeypatch.setattr("rejoinder.sources.download.crawl_index.SHEETS_AT_ONCE", 2)


def test_each_address_comes_once_from_the_newest_crawl(download, mirror, data):
    urls = add_stories(mirror, 10, OLD)
    add_stories(mirror, 6, NEW)
    mirror.add_page("CC-MAIN-2012", f"https://{SITE}/arc", "In the format before WARC")
    done = download(SITE)
    assert done.out == f"{data / SITE}\n"
    assert addresses(data) == urls
    assert [NEW in body for _, body in pages(data)] == [True] * 6 + [False] * 4
    assert (len(mirror.asked(FILES)), len(list((data / SITE).iterdir()))) == (10, 3)


def test_what_is_not_worth_a_request_is_counted(download, mirror, data):
    for number, fields in enumerate(
        [
            {"languages": "eng,spa", "mime": "unk", "mime-detected": "text/html"},
            {"status": "301"},
            {"mime-detected": "application/pdf"},
            {"languages": "spa,eng"},
            {"length": str(10**9)},
            {"offset": "-"},
        ]
    ):
        mirror.add_page(NEW, f"https://{SITE}/{number}", f"Story {number}", **fields)
    mirror.add_page(OLD, f"https://{SITE}/copy", "Story 0")
    counts = re.findall(r"(\w+) 1\b", download(SITE).err.partition("Skipped")[2])
    reasons = ["already_held", "malformed", "not_200", "not_english", "not_html", "too_large"]
    assert sorted(counts) == reasons
    assert (addresses(data), len(mirror.asked(FILES))) == ([f"https://{SITE}/0"], 1)


def test_a_limit_takes_a_spread_and_can_be_raised(download, mirror, data, monkeypatch):
    monkeypatch.setattr("rejoinder.sources.download.crawl_index.SHEETS_AT_ONCE", 4)
    urls = add_stories(mirror, 20)
    download(SITE, "--pages", 4)
    assert len({urls.index(url) // 4 for url in addresses(data)}) > 1
    asked = len(mirror.requests)
    download(SITE, "--pages", 4)
    assert (len(mirror.requests), len(addresses(data))) == (asked, 4)

    download(SITE)
    assert addresses(data) == urls
    assert (len(mirror.asked(FILES)), len(mirror.asked(f"{INDEX}/CC"))) == (20, 1 + 5)


def test_a_killed_crawl_goes_on_with_no_page_twice(download, mirror, data):
    urls = add_stories(mirror, 9)

    def kill(answer):
        process.kill()
        process.wait()
        return answer

    mirror.faults = [*[untouched] * 5, kill]
    arguments = ["download", SITE, "--mirror", mirror.url, "--to", str(data), "--pause", "0"]
    process = subprocess.Popen([*REJOINDER, *arguments])
    assert process.wait(timeout=60) == -signal.SIGKILL
    assert download(SITE).status == 0
    assert (addresses(data), len(mirror.asked(FILES))) == (urls, 9 + 1)


@pytest.mark.parametrize("step", ["replace", "unlink"])
@pytest.mark.parametrize("after", [0, 1])
def test_death_at_any_step_of_binding_loses_and_repeats_nothing(tmp_path, monkeypatch, step, after):
    folder, work = tmp_path / SITE, tmp_path / ".work"
    shelf, urls = Shelf(folder, work), [f"https://{SITE}/{name}" for name in "abc"]
    for url in urls:
        shelf.add(url[-1], warc_record(url, b"text")[0])
    steps = iter([getattr(Path, step)] * after)
    with monkeypatch.context() as patched:
        patched.setattr(Path, step, lambda *arguments: next(steps, die)(*arguments))
        with pytest.raises(SystemExit):
            shelf.bind()
    Shelf(folder, work).bind()
    assert addresses(tmp_path) == urls


def die(*_):
    raise SystemExit


def test_what_came_before_a_failure_can_be_read(download, mirror, data):
    add_stories(mirror, 5)
    mirror.faults = [untouched, untouched, refusal(403)]
    assert download(SITE).status == 1
    assert len(addresses(data)) == 2


def test_a_deleted_file_comes_again_and_a_strange_one_is_refused(download, mirror, data):
    urls = add_stories(mirror, 6)
    download(SITE)
    (data / SITE / "pages-00000.warc.gz").unlink()
    download(SITE)
    assert addresses(data) == urls
    (data / SITE / "pages-00007.warc.gz").touch()
    assert "would come twice" in download(SITE).err


def test_passing_faults_lose_no_page(download, mirror, data, waits):
    urls = add_stories(mirror, 3)
    in_mid_line = lambda answer: Answer(200, answer.body[:-30])  # noqa: E731
    mirror.index_faults = [refusal(504), untouched, untouched, in_mid_line, cut(50)]
    mirror.faults = [cut(10), refusal(503, "30"), flipped]
    assert download(SITE).status == 0
    assert (addresses(data), waits) == (urls, [2, 2, 4, 2, 30])


def test_pages_that_are_gone_or_differ_from_the_index_are_counted(download, mirror, data):
    urls = add_stories(mirror, 3)
    mirror.crawls[NEW][0]["digest"] = "A" * 32
    mirror.crawls[NEW][1]["filename"] = "crawl-data/withdrawn.warc.gz"
    err = download(SITE).err
    assert addresses(data) == urls[2:]
    assert "damaged 1" in err
    assert "gone 1" in err


def test_a_run_of_failures_ends_the_crawl(download, mirror):
    add_stories(mirror, 30)
    mirror.files.clear()
    assert "20 pages in a row" in download(SITE).err
    assert len(mirror.asked(FILES)) == 20


def test_a_whole_crawl_file_is_never_taken_for_a_page(download, mirror):
    add_stories(mirror, 3)
    mirror.ignored = {"Range"}
    assert "must pass byte ranges" in download(SITE).err
    assert len(mirror.asked(FILES)) == 1


def test_requests_are_paced(download, mirror, waits):
    add_stories(mirror, 2)
    download(SITE, "--pause", 1000)
    assert [round(seconds, -3) for seconds in waits] == [2000, 2000, 1000, 1000]


@pytest.mark.parametrize("name", ["2019", "2019-35", "cc-main-2019-35"])
def test_a_crawl_is_chosen_by_id_or_year(download, mirror, data, name):
    add_stories(mirror, 1, NEW)
    add_stories(mirror, 1, OLD)
    download(SITE, "--crawl", name)
    assert [OLD in body for _, body in pages(data)] == [True]


def test_an_unknown_crawl_is_refused_with_real_ones(download, mirror):
    add_stories(mirror, 1)
    done = download(SITE, "--crawl", "202")
    assert done.status == 2
    assert NEW in done.err


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (b'{"message": "No Captures found for: news.example"}', 2, "gave no page"),
        (b"<html>Not Found</html>", 1, "answered 404"),
    ],
)
def test_no_captures_is_told_from_a_missing_index(download, mirror, content, status, message):
    add_stories(mirror, 1)
    mirror.index_faults = [untouched, untouched, lambda _: Answer(404, content)]
    done = download(SITE)
    assert (done.status, done.out) == (status, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("typed", "url", "scope"),
    [
        ("HTTPS://WWW.News.Example/", SITE, "domain"),
        (f"*.{SITE}", SITE, "domain"),
        (f"{SITE}/2019/*", f"{SITE}/2019/", "prefix"),
        (f"{SITE}/../é?a=%20+&limit=1#b", f"{SITE}/../é?a=%20+&limit=1#b", "prefix"),
    ],
)
def test_a_site_stays_text_in_the_query(download, mirror, data, typed, url, scope):
    add_stories(mirror, 1)
    assert Path(download(typed).out.strip()).parent == data
    query = {"url": url, "matchType": scope, "output": "json", "page": "0"}
    assert mirror.asked(INDEX)[-1].query == query


def test_a_record_must_be_whole_and_alone():
    member, digest = warc_record(f"https://{SITE}/", b"One\r\n\r\nTwo")
    assert holds_page(member, digest)
    assert holds_page(warc_record(f"https://{SITE}/", b"One\r\n\r\nTwo", b"\r\n")[0], digest)
    for spoilt in (member[:-1], member + member[:5], b"", gzip.compress(b"One")):
        assert not holds_page(spoilt, digest)
