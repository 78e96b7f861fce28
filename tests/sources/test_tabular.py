import gzip
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rejoinder.errors import UserError
from rejoinder.sources import lines
from rejoinder.sources.lines import read_records, text_field
from rejoinder.store.tally import Tally

ROWS = [("1", 'a, "b";\nc'), ("2", "")]
CSV = b'id,text\n1,"a, ""b"";\nc"\n2,\n'


def read(path, data=None, tally=None):
    if data is not None:
        path.write_bytes(data)

    def parse(raw):
        return text_field(raw, "id"), text_field(raw, "text", "")

    return list(read_records(path, parse, tally or Tally(), 0.05))


SAVED = {
    "plain.csv": CSV,
    "packed.CSV.gz": gzip.compress(CSV),
    "excel.csv": b'\xef\xbb\xbf"ID";" Text ";\r\n1;"a, ""b"";\nc";\r\n;;\r\n2;\r\n',
    "blanks.csv": b"\n,\n" + CSV + b"\n\n",
    "indexed.tsv": b'\tid\ttext\n0\t1\t"a, ""b"";\nc"\n1\t2\t',
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(tmp_path, name):
    assert read(tmp_path / name, SAVED[name]) == ROWS


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"3,one,two", "3 cells under a header of 2"),
        (b"3", "1 cells under a header of 2"),
        (b'3,"one" two', "not CSV"),
        (b"3,caf\xe9", "not UTF-8"),
        (b"3," + b"x" * 500, "longer than 100"),
    ],
    ids=range(5),
)
def test_a_malformed_row_is_counted_and_shown(tmp_path, monkeypatch, line, reason):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 100)
    tally = Tally()
    rows = read(tmp_path / "a.csv", CSV + line + b"\n4,\n" + line, tally)
    assert (rows, tally.dropped) == ([*ROWS, ("4", "")], {"malformed_line": 2})
    assert f"line 5: {reason}" in tally.warnings[0]
    assert f"line 7: {reason}" in tally.warnings[1]


def test_a_repeated_column_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"a\.csv.*more than one column named `text`"):
        read(tmp_path / "a.csv", b"id,text,Text\n1,a,b")


def test_parquet(tmp_path):
    path, tally = tmp_path / "a.parquet", Tally()
    table = pa.table({"ID": [1.5, 2.5, float("nan")], "Text": [b"caf\xc3\xa9", None, b"c"]})
    pq.write_table(table, path)
    assert read(path, tally=tally) == [("1.5", "caf\xe9"), ("2.5", "")]
    assert "row 3: no `id` field" in tally.warnings[0]
    with pytest.raises(UserError, match=r"a\.parquet"):
        read(path, path.read_bytes()[:-9])


def test_an_unclosed_quote_does_not_shorten_the_file_by_one_fault(tmp_path):
    with pytest.raises(UserError, match=r"51 of 101 lines.*from line 52 to line 102"):
        read(tmp_path / "a.csv", b"id,text\n" + b"1,a\n" * 50 + b'2,"b\n' + b"3,c\n" * 50)


@pytest.mark.parametrize("texts", [['"No," she said.', "b"], ['"No.', "b"], ['"No.', 'Never."']])
def test_a_tab_separated_cell_may_begin_with_a_quotation_mark(tmp_path, texts):
    rows = list(zip("12", texts, strict=True))
    saved = "".join(f"{number}\t{text}\n" for number, text in [("id", "text"), *rows])
    assert read(tmp_path / "a.tsv", saved.encode()) == rows


def test_a_zip_is_read_as_the_file_in_it(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "archive.zip", "w") as archive:
        archive.writestr("export/Rows.CSV", CSV)
    assert read(path) == ROWS
