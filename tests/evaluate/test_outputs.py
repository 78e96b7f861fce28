import shutil
from dataclasses import replace

import pyarrow as pa
import pytest

from rejoinder.evaluate.replies import read_replies
from rejoinder.store.root import Root
from rejoinder.store.tables import read_rows, write_rows
from support.commands import rejoinder


@pytest.mark.parametrize("system", ["multi", "retrieval"])
def test_a_table_without_sources_is_read_with_them(demo_root, tmp_path, system):
    root = Root(demo_root)
    outputs = root.current(f"outputs/{system}")
    rows = [
        {name: row[name] for name in ("sample_id", "text", "passage_ids")}
        | {
            "sentences": [
                {name: sentence[name] for name in ("text", "style", "phrases")}
                for sentence in row["sentences"]
                if sentence["kind"] != "quote"
            ]
        }
        for row in read_rows(outputs.data)
    ]
    write_rows(tmp_path / "data", rows, pa.Table.from_pylist(rows).schema)

    def sources(result):
        return {
            name: [(s.text, s.passage_ids, s.kind) for s in reply.sentences]
            + [(passage.url, passage.text) for passage in reply.evidence]
            for name, reply in read_replies(root, result).items()
        }

    assert sources(replace(outputs, path=tmp_path)) == sources(outputs)
    assert all(sources(outputs).values())


def test_a_network_generates_from_its_examples_alone(root_copy):
    def replies():
        stored = read_replies(Root(root_copy), Root(root_copy).current("outputs/single"))
        return {name: reply.sentences for name, reply in stored.items()}

    expected = replies()
    for stage in ("samples", "passages", "phrases", "index", "retrieve", "outputs"):
        shutil.rmtree(root_copy / stage)
    done = rejoinder("generate", "single", "--root", root_copy)
    assert done.status == 0, done.err
    assert replies() == expected
