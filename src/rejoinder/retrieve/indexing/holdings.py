"""What `index` was last given, so that the page can list those files and add to them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from rejoinder.retrieve.indexing.report import FileOutcome
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath, files_under
from rejoinder.store.root import Root

HOLDINGS = "holdings.json"


@dataclass(frozen=True)
class Holdings:
    index: str  # its fingerprint
    patterns: Sequence[str]  # absolute
    files: Sequence[FileOutcome]
    uploads: dict[str, str]  # from the name that each is cited by to its own


def uploads_folder(root: Root) -> AnyPath:
    return root.path / "page" / "uploads"


def uploaded_files(root: Root) -> list[AnyPath]:
    found = files_under(uploads_folder(root))
    return [path for name, path in found.items() if not name.startswith(".")]


def save_holdings(root: Root, holdings: Holdings) -> None:
    write_document(root.path / HOLDINGS, asdict(holdings))


def load_holdings(root: Root) -> Holdings | None:
    """None if the newest index came from `prepare`."""
    index = root.current("index")
    if not index or not (root.path / HOLDINGS).exists():
        return None
    saved = read_document(root.path / HOLDINGS)
    files = [FileOutcome(**file) for file in saved.pop("files")]
    holdings = Holdings(files=files, **saved)
    return holdings if holdings.index == index.fingerprint else None
