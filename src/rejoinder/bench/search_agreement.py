"""A search server against the embedded index, on a root's own queries.

The root is local, and was prepared with the embedded index and then with the server.
"""

import json
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from rejoinder.config.load import load_settings
from rejoinder.errors import UserError
from rejoinder.retrieve.compiled import CompiledIndex
from rejoinder.retrieve.queries import queries
from rejoinder.retrieve.server_index import ServerIndex, server_index
from rejoinder.spark_jobs.retrieve import batch_size
from rejoinder.store.root import Root
from rejoinder.store.tables import chunked, read_rows

QUERIES, TOP = 1000, 3
TIE = 2e-4  # scores are kept to four decimals


def measure(embedded: CompiledIndex, server: ServerIndex, asked: Sequence[str]) -> dict[str, float]:
    """`same` is the same passages in order. Ties aside, one of equal score may stand in."""
    scores, found = {}, {}
    for name, index in (("embedded", embedded), ("server", server)):
        started = time.perf_counter()
        batches = chunked(asked, batch_size(index, TOP))
        found[name] = [hits for batch in batches for hits in index.search_all(batch, TOP)]
        scores[f"{name}_queries_per_s"] = len(asked) / (time.perf_counter() - started)
    same = ties_aside = 0
    for query, ours, theirs in zip(asked, found["embedded"], found["server"], strict=True):
        same += [hit["passage_id"] for hit in ours] == [hit["passage_id"] for hit in theirs]
        score = {hit["passage_id"]: hit["score"] for hit in embedded.search(query, 10 * TOP)}
        ties_aside += len(ours) == len(theirs) and all(
            abs(a["score"] - score.get(b["passage_id"], 0)) < TIE
            for a, b in zip(ours, theirs, strict=True)
        )
    return scores | {"same": same / len(asked), "ties_aside": ties_aside / len(asked)}


def main(root: Root, config: Path) -> None:
    settings, on_server = load_settings(config=config), root.require("index", "prepare index")
    results = [root.find("index", folder.name) for folder in Path(str(root.path)).glob("index/*/")]
    (embedded,) = [
        result
        for result in filter(None, results)
        if result.upstream == on_server.upstream and result.settings["index.engine"] == "embedded"
    ]
    samples = read_rows(root.require("samples", "prepare samples").data, ["target"])
    firsts = (queries(row["target"], settings.retrieve)[:1] for row in islice(samples, 0, None, 10))
    asked = list(islice((query for first in firsts for query in first), QUERIES))
    if not (server := server_index(settings, on_server)):
        raise UserError(f"{root.path} was last prepared without a server. Prepare it with one.")
    scores = measure(CompiledIndex(Path(str(embedded.data))), server, asked)
    print(json.dumps(scores | {"queries": len(asked), "passages": embedded.rows}, indent=2))
