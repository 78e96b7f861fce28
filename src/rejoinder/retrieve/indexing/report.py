"""What indexing tells its caller."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class FileOutcome:
    path: str  # within the folder that was indexed
    outcome: Literal["read", "skipped"]
    passages: int  # in the index; a passage that several files hold counts for one of them
    reason: str | None  # why it was skipped, or why only a part of it was read


@dataclass(frozen=True)
class IndexReport:
    passages: int
    files: tuple[FileOutcome, ...]
