"""Just enough of a root to train and generate from, small enough to take to a borrowed GPU.

Usage: python scripts/parcel.py pack ROOT PARCEL
scripts/gpu calls `unpack PARCEL ROOT` and `results WORK ZIP`.
"""

import shutil
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rejoinder.context import SAVED_SETTINGS, continuing
from rejoinder.models.encoding import Encoding
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.store.damage import SIZES
from rejoinder.store.root import CURRENT, MANIFEST
from rejoinder.store.schemas import EXAMPLES, SPLITS, Row
from rejoinder.store.tables import read_rows, write_rows

ROWS = "examples.parquet"


def pack(root: Path, parcel: Path) -> None:
    """The models' inputs stay the same. Lost are the context past their limit, and citations."""
    context = continuing(str(root), None, None, None)
    vocabulary = context.root.require("vocabulary", "prepare")
    examples = context.root.source(vocabulary, "examples")
    shutil.copytree(vocabulary.path, parcel / vocabulary.path.relative_to(root))
    (parcel / examples.path.relative_to(root)).mkdir(parents=True)
    pointers = [root / stage / CURRENT for stage in ("examples", "vocabulary")]
    for path in (root / SAVED_SETTINGS, examples.path / MANIFEST, *pointers):
        shutil.copy(path, parcel / path.relative_to(root))

    readers = [
        Encoding(Vocabulary(()), context.settings.model, name, "none")
        for name in ("history", "passages")
    ]

    def trimmed(row: Row) -> Row:
        row |= {reader.context: reader.context_parts(row) for reader in readers}
        for part in (*row["passages"], *row["bank"]):
            part["passage_id"] = ""
        return row

    rows = [trimmed(row) for split in SPLITS for row in read_rows(examples.data / split)]
    table = pa.Table.from_pylist(rows, EXAMPLES).append_column("place", [range(len(rows))])
    # With one dictionary for a whole column, each post, passage and phrase is stored once.
    pq.write_table(
        table.sort_by("sample_id"),
        parcel / ROWS,
        compression="zstd",
        compression_level=22,
        dictionary_pagesize_limit=2**30,
        data_page_size=2**26,
        max_rows_per_page=2**30,
    )


def unpack(parcel: Path, root: Path) -> None:
    shutil.copytree(parcel, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(ROWS))
    (folder,) = (path.parent for path in root.glob(f"examples/*/{MANIFEST}"))
    table = pq.read_table(parcel / ROWS).sort_by("place")
    for split in SPLITS:
        batches = table.filter(pc.field("split") == split).to_batches(1024)
        write_rows(folder / "data" / split, (r for b in batches for r in b.to_pylist()), EXAMPLES)


def results(work: Path, archive: Path) -> None:
    """The measurements, and all but the weights: unzipped into ROOT, it is ready to evaluate."""
    root = work / "root"
    with ZipFile(archive, "w", ZIP_DEFLATED) as packed:
        for path in (work / "tests.txt", *work.glob("bench-*.json")):
            packed.write(path, f"gpu/{path.name}")
        for path in (*root.glob("models/**/*"), *root.glob("outputs/**/*")):
            # The list of sizes would show the weights to be missing.
            if path.suffix in (".json", ".jsonl", ".parquet") and path.name != SIZES:
                packed.write(path, path.relative_to(root))


if __name__ == "__main__":
    action = {"pack": pack, "unpack": unpack, "results": results}[sys.argv[1]]
    action(*(Path(name).resolve() for name in sys.argv[2:]))
