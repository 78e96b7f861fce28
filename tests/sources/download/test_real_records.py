import zlib

from fastwarc.warc import ArchiveIterator, WarcRecordType

from support.mirror import FILES


def test_common_crawl_s_own_records_arrive_byte_for_byte(download, mirror, data, real_data):
    members = {}  # by digest, since a page that the files hold twice is fetched once
    for path in sorted((real_data / "formats/warc").glob("*.warc.gz")):
        content = path.read_bytes()
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                stream = zlib.decompressobj(wbits=31)
                stream.decompress(content[record.stream_pos :])
                member = content[record.stream_pos : len(content) - len(stream.unused_data)]
                members[record.headers["WARC-Payload-Digest"].removeprefix("sha1:")] = member
    for digest, member in members.items():
        mirror.add_record("CC-MAIN-2024-22", f"https://news.example/{digest}", member, digest)
    done = download("news.example")
    written = (data / "news.example/pages-00000.warc.gz").read_bytes()
    assert len(mirror.asked(FILES)) == len(members) > 1, done.err
    assert len(written) == sum(map(len, members.values()))
    assert all(member in written for member in members.values())
