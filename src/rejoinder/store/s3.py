"""Objects in S3 through pyarrow, with as much of pathlib's interface as the project uses.

Credentials come from the usual AWS chain, and are never held here. universal-pathlib offers the
same interface, but through s3fs, a second S3 client beside the one that reads the tables.
"""

import io
import os
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import IO, Literal

from pyarrow import fs

from rejoinder.errors import UserError

ENDPOINT_VARIABLE = "AWS_ENDPOINT_URL_S3"  # boto3 reads it too, for MLflow's artifacts
ATTEMPTS = 10  # with the SDK's backoff, about a minute
CHECK_SECONDS = 3

_HINTS = {
    "NETWORK_CONNECTION": "Check services.s3_endpoint, and that the store is running.",
    "NO_SUCH_BUCKET": "Check the bucket's name, or create it.",
}
_CREDENTIALS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile or role in use."


def endpoint() -> str:
    address = os.environ.get(ENDPOINT_VARIABLE) or os.environ.get("AWS_ENDPOINT_URL", "")
    if "@" in address:
        raise UserError(f"The S3 endpoint must hold no credentials. {_CREDENTIALS}")
    return address


def is_store_fault(error: Exception) -> bool:
    """pyarrow raises the same class for these as the decompressors do for a damaged file."""
    return isinstance(error, OSError) and "AWS Error" in str(error)


def region(bucket: str = "") -> str:
    """AWS itself is asked for a bucket's. Any other endpoint is given the environment's."""
    if bucket and not endpoint():
        return _bucket_region(bucket)
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


@cache
def _bucket_region(bucket: str) -> str:
    return str(fs.resolve_s3_region(bucket))


@cache
def _connect(bucket: str, address: str, attempts: int) -> fs.S3FileSystem:
    return fs.S3FileSystem(
        endpoint_override=address or None,
        region=region(bucket),
        connect_timeout=CHECK_SECONDS,
        request_timeout=CHECK_SECONDS if attempts == 1 else 60,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=attempts),
    )


@dataclass(frozen=True)
class S3Path:
    key: str  # from the bucket's name on, with no slash at either end

    def __str__(self) -> str:
        return f"s3://{self.key}"

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(str(PurePosixPath(self.key, name)))

    @property
    def bucket(self) -> str:
        return self.key.partition("/")[0]

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.key.rpartition("/")[0] or self.key)

    @property
    def store(self) -> fs.S3FileSystem:
        return _connect(self.bucket, endpoint(), ATTEMPTS)

    def exists(self) -> bool:
        return bool(self.store.get_file_info(self.key).type != fs.FileType.NotFound)

    def is_dir(self) -> bool:
        return bool(self.store.get_file_info(self.key).type == fs.FileType.Directory)

    def open(self, mode: Literal["rb"], buffering: int = 0) -> IO[bytes]:
        """Unbuffered, every read is a request."""
        file = self.store.open_input_file(self.key)
        opened: IO[bytes] = io.BufferedReader(file, buffering) if buffering else file
        return opened

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def unlink(self) -> None:
        self.store.delete_file(self.key)

    def files(self) -> list["S3Path"]:
        return list(self.sizes())

    def sizes(self) -> dict["S3Path", int]:
        """Of every object below, from one listing."""
        below = fs.FileSelector(self.key, recursive=True, allow_not_found=True)
        return {S3Path(f.path): f.size for f in self.store.get_file_info(below) if f.is_file}

    def etag(self) -> str:
        with self.store.open_input_file(self.key) as file:
            return str(file.metadata()["ETag"].decode())

    def check(self, writing: bool = False) -> None:
        """Name a wrong endpoint, bucket or key at once, where other calls would keep trying."""
        try:
            # A listing, since the answer to a HEAD has no body to give the reason in.
            probe = fs.FileSelector(f"{self.key}/.probe", allow_not_found=True)
            store = _connect(self.bucket, endpoint(), 1)
            store.get_file_info(probe)
            if store.get_file_info(self.bucket).type == fs.FileType.NotFound:
                raise FileNotFoundError("NO_SUCH_BUCKET")
            if writing:
                store.open_output_stream(f"{self.key}/.writable").close()
        except (OSError, ValueError) as error:
            reason = str(error).rpartition("AWS Error ")[2].rstrip(". ")
            hint = next((hint for code, hint in _HINTS.items() if code in reason), _CREDENTIALS)
            where = endpoint() or "AWS"
            raise UserError(
                f"Cannot open the bucket '{self.bucket}' at {where}: {reason}. {hint}"
            ) from error
