"""Whether what arrived is what was published."""

import base64
import bz2
import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow.parquet as pq

from rejoinder.progress import bar

MAX_RECORD_BYTES = 2**25  # Common Crawl itself cuts a page off at a few megabytes
_BLOCK_BYTES = 2**20
_BLANK_LINE = b"\r\n\r\n"


def checksum_like(expected: str, path: Path) -> str:
    """The file's checksum, by the algorithm that `expected` names."""
    algorithm = expected.partition(":")[0]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return f"{algorithm}:{digest.hexdigest()}"


def damage(path: Path) -> str | None:
    """What is wrong with an archive, found by unpacking all of it against any CRCs."""
    unpack = {".zip": _unpack_zip, ".bz2": _unpack_bz2, ".parquet": _unpack_parquet}[path.suffix]
    with path.open("rb") as file, bar("checking, MB", path.stat().st_size // 10**6) as progress:
        try:
            for _ in unpack(file):
                progress.show(file.tell() // 10**6)
        # zipfile raises the last two for a damaged header.
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as bad:
            return str(bad) or "it is cut short"
    return None


def _unpack_zip(file: BinaryIO) -> Iterator[bytes]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                while block := member.read(_BLOCK_BYTES):
                    yield block


def _unpack_parquet(file: BinaryIO) -> Iterator[object]:
    yield from pq.ParquetFile(file).iter_batches(256, use_threads=False)


def _unpack_bz2(file: BinaryIO) -> Iterator[bytes]:
    """Not by bz2.open, which takes a damaged later stream for the end of the file."""
    data = file.read(_BLOCK_BYTES)
    while True:
        stream = bz2.BZ2Decompressor()
        yield stream.decompress(data, _BLOCK_BYTES)
        while not stream.eof:
            data = file.read(_BLOCK_BYTES) if stream.needs_input else b""
            if stream.needs_input and not data:
                raise EOFError
            yield stream.decompress(data, _BLOCK_BYTES)
        if not (data := stream.unused_data or file.read(_BLOCK_BYTES)):
            return


def holds_page(member: bytes, digest: str) -> bool:
    """Whether these bytes are one gzipped WARC record, whose payload has the index's digest."""
    stream = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        record = stream.decompress(member, MAX_RECORD_BYTES)
        _warc_headers, _http_headers, payload = record.split(_BLANK_LINE, 2)
    except (zlib.error, ValueError):
        return False
    if not stream.eof or stream.unused_data or not record.startswith(b"WARC/"):
        return False
    payload = payload.removesuffix(_BLANK_LINE)
    # The records of CC-MAIN-2018-34 have a spare line before the payload.
    return digest.removeprefix("sha1:") in (
        _digest(payload),
        _digest(payload.removeprefix(b"\r\n")),
    )


def _digest(payload: bytes) -> str:
    return base64.b32encode(hashlib.sha1(payload, usedforsecurity=False).digest()).decode()
