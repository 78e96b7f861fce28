import bz2
import hashlib
import io
import json
import random
import zipfile
from dataclasses import replace

import pytest

from rejoinder.errors import UserError
from rejoinder.sources.download.catalogue import ARCHIVES
from rejoinder.sources.download.client import CHUNK_BYTES
from rejoinder.sources.download.folder import workspace
from rejoinder.sources.paths import expand
from support.commands import rejoinder
from support.mirror import Answer, cut, flipped, refusal

CMV = "subreddit-changemyview"
DATE = "Mon, 05 Nov 2018 10:00:00 GMT"


def zipped(seed):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(
            zipfile.ZipInfo("utterances.jsonl"), random.Random(seed).randbytes(200_000)
        )
    return content.getvalue()


OLD, NEW = zipped(1), zipped(2)


def publish(mirror, name, content):
    mirror.files[ARCHIVES[name].url.removeprefix("https:/")] = content


def ranges(mirror):
    return [request.headers["Range"] for request in mirror.requests]


@pytest.fixture
def target(mirror, data):
    publish(mirror, CMV, OLD)
    return data / "changemyview.corpus.zip"


def test_with_no_name_the_sources_are_listed(download, mirror, data):
    lines = [line.split()[:2] for line in download().out.splitlines()[::3]]
    assert lines.pop() == ["writer"]
    assert dict(lines) == {
        "winning-args": "--debates",
        CMV: "--debates",
        "cc-news": "--news",
        "wikipedia": "--news",
        "dbpedia": "--abstracts",
        "glove": "--vectors",
        "SITE[/PATH]": "--news",
    }
    assert not mirror.requests
    assert not data.exists()


def test_paths_are_printed_and_nothing_is_fetched_twice(download, mirror, target):
    publish(mirror, "dbpedia", bz2.compress(b"one\n") + bz2.compress(b"two\n" * 600_000))
    for _ in range(2):
        done = download(CMV, "DBpedia")
        assert done.out == f"{target}\n{target.parent / 'long_abstracts_en.ttl.bz2'}\n"
    assert "Verifying" not in done.err
    assert target.read_bytes() == OLD
    assert [r.headers["User-Agent"].split("/")[0] for r in mirror.requests] == ["rejoinder"] * 2


def test_a_source_s_file_name_is_no_site(download, target):
    assert download(target.name).out == f"{target}\n"
    assert target.read_bytes() == OLD


def test_cuts_cost_no_tries_while_the_file_grows(download, mirror, target):
    mirror.faults = [cut(CHUNK_BYTES + 5)] * 3  # a chunk that is cut is asked for again
    assert download(CMV, "--tries", 1).status == 0
    assert ranges(mirror) == [None, *(f"bytes={n * CHUNK_BYTES}-" for n in (1, 2, 3))]
    assert target.read_bytes() == OLD


@pytest.mark.parametrize(
    ("validators", "condition"),
    [
        ({"ETag": '"a"', "Last-Modified": DATE}, '"a"'),
        ({"ETag": 'W/"a"', "Last-Modified": DATE}, DATE),
        ({}, None),
    ],
)
def test_a_later_command_resumes_if_it_can_tell_that_the_file_is_the_same(
    download, mirror, target, validators, condition
):
    mirror.validators = lambda _: dict(validators)
    mirror.faults = [cut(70_000), refusal(403)]
    assert download(CMV).status == 1
    with pytest.raises(UserError, match="holds no data file"):
        expand("--debates", [str(target.parent)])

    assert download(CMV).status == 0
    assert mirror.requests[-1].headers["If-Range"] == condition
    assert ranges(mirror)[-1] == (condition and f"bytes={CHUNK_BYTES}-")
    assert target.read_bytes() == OLD


def test_a_host_that_ignores_ranges_is_read_from_the_start(download, mirror, target):
    mirror.ignored, mirror.faults = {"Range"}, [cut(70_000)]
    assert download(CMV).status == 0
    assert target.read_bytes() == OLD


def test_a_host_that_always_breaks_at_one_place_is_given_up(download, mirror, target):
    mirror.ignored, mirror.faults = {"Range"}, [cut(70_000)] * 50
    assert download(CMV, "--tries", 3).status == 1
    assert len(mirror.requests) == 4


@pytest.mark.parametrize("ignored", [set(), {"If-Range"}])
def test_a_file_changed_between_tries_is_not_spliced(download, mirror, target, ignored):
    mirror.ignored, mirror.faults = ignored, [cut(70_000), refusal(403)]
    download(CMV)
    publish(mirror, CMV, NEW)
    assert download(CMV).status == 0
    assert target.read_bytes() == NEW


@pytest.mark.parametrize("fault", [flipped, lambda _: Answer(200, b"<html>Sign in</html>")])
def test_a_corrupt_body_is_thrown_away(download, mirror, target, fault):
    mirror.faults = [fault]
    done = download(CMV)
    assert (done.status, done.out, target.exists()) == (1, "", False)
    assert "arrived damaged" in done.err
    assert download(CMV).status == 0
    assert target.read_bytes() == OLD


@pytest.mark.parametrize("second", [b"X" + bz2.compress(b"two")[1:], bz2.compress(b"two")[:-4]])
def test_damage_in_a_later_bzip2_stream_is_found(download, mirror, second):
    publish(mirror, "dbpedia", bz2.compress(b"one") + second)
    assert "arrived damaged" in download("dbpedia").err


def test_a_known_checksum_is_enforced(download, mirror, data, monkeypatch):
    known = f"sha256:{hashlib.sha256(OLD).hexdigest()}"
    monkeypatch.setitem(ARCHIVES, "glove", replace(ARCHIVES["glove"], checksum=known))
    publish(mirror, "glove", NEW)
    done = download("glove")
    assert (done.status, (data / "glove.6B.zip").exists()) == (2, False)
    assert hashlib.sha256(NEW).hexdigest() in done.err
    publish(mirror, "glove", OLD)
    assert download("glove").status == 0


def test_another_whole_archive_can_be_accepted_without_fetching_it_again(download, mirror, data):
    publish(mirror, "winning-args", NEW)
    assert "--no-checksum" in download("winning-args").err
    assert download("winning-args", "--no-checksum").status == 0
    assert ranges(mirror) == [None, f"bytes={len(NEW)}-"]
    assert (data / "winning-args-corpus.zip").read_bytes() == NEW


def test_a_file_that_the_user_changed_is_checked_and_left_alone(download, target):
    download(CMV)
    target.write_bytes(OLD[:1000])
    done = download(CMV)
    assert (done.status, target.read_bytes()) == (2, OLD[:1000])
    assert "Delete it" in done.err


def test_a_missing_file_is_not_asked_for_again(download, mirror):
    done = download("glove")
    assert (done.status, len(mirror.requests)) == (2, 1)
    assert f"{mirror.url}/nlp.stanford.edu/data/glove.6B.zip answered 404" in done.err


def test_state_from_a_later_release_is_refused(download, mirror, target):
    mirror.faults = [cut(70_000), refusal(403)]
    download(CMV)
    next(target.parent.rglob("transfer.json")).write_text(json.dumps({"format_version": 99}))
    assert "format version 99" in download(CMV).err


def test_two_commands_never_share_a_draft(download, target):
    with workspace(target):
        assert "Another command" in download(CMV).err


def test_waits_double_up_to_a_limit_and_then_it_gives_up(download, mirror, target, waits):
    mirror.faults = [refusal(503), refusal(429), refusal(503, "soon")] * 9
    done = download(CMV, "--tries", 8)
    assert waits == [2, 4, 8, 16, 32, 60, 60]
    assert (done.status, len(mirror.requests)) == (1, 8)


def test_retry_after_is_obeyed(download, mirror, target, waits):
    mirror.faults = [refusal(429, "120"), refusal(503, DATE)]
    assert download(CMV).status == 0
    assert waits == [120, 4]


@pytest.mark.parametrize("wait", ["7200", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_very_long_retry_after_ends_the_command(download, mirror, target, waits, wait):
    mirror.faults = [refusal(429, wait)]
    assert "minutes' rest" in download(CMV).err
    assert (waits, len(mirror.requests)) == ([], 1)


def test_the_proxy_variable_is_used(download, mirror, target, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", mirror.url)
    assert download(CMV).status == 0
    assert mirror.requests[0].target.startswith("http://")


def test_a_mirror_s_password_is_sent_but_never_shown(mirror, data):
    url = mirror.url.replace("//", "//ada:hunter2@")
    done = rejoinder("download", "glove", "--mirror", url, "--to", data)
    assert mirror.requests[0].headers["Authorization"].startswith("Basic")
    assert "404" in done.err
    assert "hunter2" not in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([CMV, "glov"], "Did you mean 'glove'?"),
        (["../up.com"], "is not a site"),
        (["two words.com"], "is not a site"),
        (["news.example/" + "a" * 200], "is not a site"),
        ([CMV, "--to", "s3://bucket/data"], "local folder"),
        ([CMV, "--to", __file__], "Cannot write"),
    ],
)
def test_mistakes_are_named_before_any_request(download, mirror, arguments, message):
    done = download(*arguments)
    assert (done.status, mirror.requests) == (2, [])
    assert message in done.err


def test_a_mirror_needs_its_scheme(download, mirror):
    done = download(CMV, "--mirror", mirror.url.removeprefix("http://"))
    assert (done.status, mirror.requests) == (2, [])
    assert "--mirror must be" in done.err
