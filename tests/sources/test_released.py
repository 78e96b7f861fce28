"""Recognising and reading Hua and Wang's released lines, and the examples made of them."""

import gzip
import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.config.files import locate
from rejoinder.corpus.released import post_examples, retokenized
from rejoinder.errors import UserError
from rejoinder.sources.released import file_split, is_released, read_released, released_files
from rejoinder.store.tally import Tally
from rejoinder.text.styles import load_styles
from rejoinder.text.tokens import tokenized
from support.debates import comment, write_lines
from support.released import REPLY, asked, paired, passage, reference, sentence

LINE = json.dumps(paired("a")).encode() + b"\n"


@pytest.fixture
def made(tmp_path):
    def examples(*lines, split="train", oracle=False, bank_size=30):
        tally, styles = Tally(), load_styles(locate("style", "thesis"))
        read = list(read_released(write_lines(tmp_path / "lines.jsonl", lines), tally, 0))
        rows = list(post_examples(read, tally, split, oracle, bank_size, styles))
        return rows, +tally.dropped, tally.counted

    return examples


def column(parts, name):
    return [part[name] for part in parts]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.jsonl", b"\xef\xbb\xbf\r\n" + LINE.replace(b"\n", b"\r\n\r\n")),
        ("TRAIN.JSONL.GZ", gzip.compress(LINE)),
        ("train.jsonl", LINE.replace(b'"op"', b'"OP"').replace(b'"tokens"', b'"Tokens"')),
        ("train.jsonl", LINE.replace(b'"a"', b'"t3_a"', 1)),
    ],
)
def test_ordinary_variants_read_the_same(tmp_path, name, content):
    (clean := tmp_path / "clean").write_bytes(LINE)
    (path := tmp_path / name).write_bytes(content)
    assert released_files([path]) == (path,)
    assert list(read_released(path, Tally(), 0)) == list(read_released(clean, Tally(), 0))


def test_other_files_are_passed_over_quietly(tmp_path, capsys):
    write_lines(tmp_path / "comments.jsonl", [comment("a") | {"op": True}, paired("a")])
    pq.write_table(pa.table({"tid": ["a"], "rr": ["b"]}), tmp_path / "table.parquet")
    with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.writestr("one", LINE)
        archive.writestr("two", LINE)
    for name, content in {
        "table.csv": b"tid,rr\na,b\n",
        "empty.jsonl": b"",
        "cut.jsonl.gz": gzip.compress(LINE)[:20],
        "false.zst": LINE,
        "deep.json": b"[" * 2**16,
    }.items():
        (tmp_path / name).write_bytes(content)
    assert [path.name for path in tmp_path.iterdir() if is_released(path)] == []
    assert capsys.readouterr().err == ""


def test_a_file_damaged_of_the_release_is_named_as_damaged(tmp_path):
    (tmp_path / "train.jsonl").write_bytes(LINE)
    (tmp_path / "dev.jsonl.gz").write_bytes(gzip.compress(LINE)[:20])
    with pytest.raises(UserError, match=r"dev\.jsonl\.gz is cut short"):
        released_files(sorted(tmp_path.iterdir()))


def test_a_name_gives_the_split():
    names = ["test/Train.jsonl", "dev.jsonl.gz", "oracle_test.toy.jsonl"]
    assert [file_split(Path(name)) for name in names] == ["train", "validation", "test"]
    for name in ("latest.jsonl", "train_dev.jsonl"):
        with pytest.raises(UserError, match="which split"):
            file_split(Path(name))


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (paired("a", op=None), "no `op`"),
        (paired("a", op=[["nested"]]), "`op` is not a list of words"),
        (paired("a", op=["word"] * 50_000), "`op` is longer than"),
        (paired(""), "`id` is empty"),
        (paired("a", None), "neither"),
        (paired("a", ["text"]), "not a list of objects"),
        (paired("a", [sentence("so", style="joke")]), "`style` is none of"),
        (paired("a", target_retrieved_passages=[{"sentences": []}]), "`keyphrases` is missing"),
    ],
)
def test_a_bad_line_is_counted_and_named(tmp_path, line, fault):
    path, tally = write_lines(tmp_path / "train.jsonl", [paired("a"), line]), Tally()
    assert len(list(read_released(path, tally, 0.5))) == tally.dropped["malformed_line"] == 1
    assert "line 2: " in tally.warnings[0]
    assert fault in tally.warnings[0]


@pytest.mark.parametrize(
    ("theirs", "text"),
    [
        ("I ca n\u2019t , it 's U.S. law", "I can't, it's U.S. law"),
        ("-LRB- `` and/or '' -RRB-", '("and/or")'),
        ("URL url hurl gon na", "[URL] [URL] hurl gonna"),
        ("5 &#37; &amp; r&copy", "5% & r&copy"),
    ],
)
def test_their_tokens_become_what_ours_makes_of_the_text(theirs, text):
    assert retokenized(theirs) == tokenized(text)


def test_an_example_keeps_their_bank_selections_and_styles(made):
    (example,), dropped, _ = made(paired("a"))
    first, second = column(example["passages"], "passage_id")
    assert example["post"] == "cmv : buses should be free . fares do n't pay for much ."
    assert (example["history"], example["query_source"], dropped) == ([], "target", {})
    assert column(example["bank"], "tokens") == ["frequent service", "low prices", "bus lanes"]
    assert column(example["bank"], "passage_id") == [first, first, second]
    assert column(example["sentences"], "selected") == [[0], [2], []]
    assert column(example["sentences"], "style") == ["claim", "premise", "filler"]


def test_a_full_bank_does_not_favour_the_selected_phrases(made):
    (example,), _, counted = made(paired("a"), bank_size=2)
    assert column(example["sentences"], "selected") == [[0], [], []]
    assert counted["selections_outside_bank"] == 1


def test_content_sentences_are_claims_or_premises_by_our_rules(made):
    texts = {"I believe fares matter .": True, "Buses run late .": True, "I agree .": False}
    (example,), _, _ = made(paired("a", [sentence(t, is_content=c) for t, c in texts.items()]))
    assert column(example["sentences"], "style") == ["claim", "premise", "filler"]


def test_test_replies_get_the_passages_of_their_post(made):
    again = reference("a", *(" ".join(part["tokens"]) for part in REPLY))
    lines = [again, reference("a", "Tallinn is small ."), asked("a"), paired("a")]
    rows, dropped, _ = made(*lines, split="test")
    assert {(row["query_source"], row["context_id"]) for row in rows} == {("post", "a/")}
    assert all(column(row["bank"], "tokens") == ["dropped its fares", "tallinn"] for row in rows)
    assert [column(row["sentences"], "selected") for row in rows] == [[[], [0], []], [[1]]]
    assert column(rows[0]["sentences"], "style") == ["claim", "premise", "filler"]
    assert len(set(column(rows, "sample_id"))) == 2
    assert dropped == {"repeated_reply": 1}
    assert made(*reversed(lines), split="test")[0] == rows


def test_passages_found_by_a_test_reply_need_the_oracle_setting(made):
    assert made(paired("a"), split="test")[:2] == ([], {"no_passages_by_post": 1})
    lines = [paired("a"), asked("a"), reference("a", "No .")]
    rows, dropped, _ = made(*lines, split="test", oracle=True)
    assert column(rows, "query_source") == ["target"]
    assert dropped == {"no_passages_by_target": 1, "unused_post": 1}


def test_nothing_empty_reaches_the_model(made):
    passages = [passage("", "lost"), passage("Kept .", " ", "kept")]
    sparse = paired("a", [sentence(""), sentence("Yes .")], target_retrieved_passages=passages)
    (example,), dropped, _ = made(sparse, paired("a", [sentence(" ")]), paired("a", op=[]))
    parts = [column(example[name], "tokens") for name in ("passages", "bank", "sentences")]
    assert parts == [["kept ."], ["kept"], ["yes ."]]
    assert dropped == {"empty_reply": 1, "empty_post": 1}
