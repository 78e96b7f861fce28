"""What every format's reader is given, and what it gives."""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from rejoinder.errors import UserError
from rejoinder.sources.lines import opened
from rejoinder.store.paths import AnyPath
from rejoinder.store.tally import Tally
from rejoinder.text.wrapping import INVISIBLE

MAX_FILE_BYTES = 512 * 2**20  # of one document; tables and crawls are streamed, and have no limit
MAX_UNPACKED_BYTES = 128 * 2**20  # of the markup in a Word file or an EPUB
MAX_FIELD_CHARACTERS = 300

_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)(?!\d)")
# What programs write where their user gave nothing.
_PLACEHOLDER = re.compile(
    r"\(?(untitled( document)?|unspecified|unknown|anonymous|none|null|nan|n/a|user|admin"
    r"|python-docx|word document|microsoft (word - .*|office user)"
    r"|.*\.(docx?|dvi|tex|indd|qxd|rtf|odt|pdf|exe)|\S* ?\d+\.\.\d+)\)?",
    re.IGNORECASE,
)
_STYLING = re.compile(r"</?(?:b|i|em|strong|span|a|p)(?: \w+=[^<>]*)?>", re.IGNORECASE)
_PICTURES_AND_FONTS = re.compile(r"\.(png|jpe?g|gif|tiff?|bmp|[ew]mf|mp[34]|[ot]tf|woff2?)$", re.I)


@dataclass(frozen=True)
class Document:
    text: str  # as text/wrapping.py reads it
    url: str = ""
    title: str | None = None
    author: str | None = None
    outlet: str | None = None
    date: str | None = None
    row: int | None = None  # in a table, from 1


@dataclass(frozen=True)
class Reading:
    path: AnyPath
    tally: Tally
    max_malformed: float
    text_field: str  # "" for any of the usual ones
    wanted: Callable[[str], bool]  # of a web address

    def content(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """The whole file, decompressed."""
        with opened(self.path) as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise UnreadableError("oversized", f"it is larger than {limit // 2**20} MiB")
        return content


class UnreadableError(UserError):
    """Why a file is skipped. It is counted as `file_` followed by `kind`."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


def package(content: bytes) -> zipfile.ZipFile:
    """The zip that a Word file or an EPUB is. No member can unpack to more than its stated size."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    markup = [part for part in archive.infolist() if not _PICTURES_AND_FONTS.search(part.filename)]
    if sum(part.file_size for part in markup) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // 2**20
        raise UnreadableError("oversized", f"its text unpacks to more than {limit} MiB")
    return archive


def stated(value: str | None) -> str | None:
    """A title or a name on one line, or None if it says nothing."""
    text = (value or "").encode(errors="replace").decode()
    line = " ".join(_STYLING.sub("", INVISIBLE.sub("", text)).split())
    return line[:MAX_FIELD_CHARACTERS] if line and not _PLACEHOLDER.fullmatch(line) else None


def stated_date(value: str | None) -> str | None:
    """The day, where the year comes first. Others stay as written, since 01/02 is ambiguous."""
    day = _ISO_DATE.match(stated(value) or "")
    return "-".join(day.groups()) if day else stated(value)
