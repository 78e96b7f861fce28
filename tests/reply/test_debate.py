import pytest

from rejoinder.cli.history_file import MAX_BYTES, read_history
from rejoinder.corpus.opinions import clean_debate
from rejoinder.reply import Turn, UserError

TURNS = [Turn("other", "Not so."), Turn("author", "It is\nso.")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_title_needs_a_blank_line_after_it(end):
    def parts(opinion):
        debate = clean_debate(opinion.replace("\n", end), [], 20)
        return debate.title, debate.post

    assert parts("\ufeff\n# Tax &amp; spend\n \nIt **works**.\n\nSo.") == (
        "Tax & spend",
        "It works.\n\nSo.",
    )
    assert parts("A wrapped\nline.\n\nMore.") == ("", "A wrapped line.\n\nMore.")
    assert parts("*One* line\n\n") == ("", "One line")


def test_the_newest_turns_are_kept_without_their_quotations(tmp_path):
    (tmp_path / "h.md").write_text("Not so.\n\nIt is\nso.\n\n> It is so.\n\nWhy?\n\n> Why?")
    assert clean_debate("Tax", read_history(tmp_path / "h.md"), 3).history == (
        Turn("author", "It is so."),
        Turn("other", "Why?"),
        Turn("author", "Why?"),
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("h.txt", "Not so.\n\nIt is\nso."),
        ("H.MD", "\ufeff\r\nNot so.\r\n \r\n\r\nIt is\r\nso.\r\n"),
        ("h.json", '[\n "Not so.",\n "It is\\nso."\n]'),
        ("h.json", '[{"speaker": 2, "text": "Not so."}, {"speaker": 1, "text": "It is\\nso."}]'),
        ("h", '\ufeff{"Speaker": "OTHER", "Text": "Not so."}\r\n\r\n{"text": "It is\\nso."}\r\n'),
    ],
)
def test_every_form_of_a_history_reads_the_same(tmp_path, name, content):
    (tmp_path / name).write_text(content, newline="")
    assert read_history(tmp_path / name) == TURNS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\nNot so.", "line 2, is not JSON.* ends in .txt"),
        (b'["Not so."', "not JSON"),
        (b'[["other", "No."]]', "Turn 1 must be a text"),
        (b'["Not so.", {"body": "It is."}]', "Turn 2 must be a text"),
        (b'{"speaker": 3, "text": "No."}', "Turn 1's speaker"),
        ('["\N{EM DASH}"]'.encode("cp1252"), "not UTF-8"),
        pytest.param(b" " * (MAX_BYTES + 1), "past the limit", id="long"),
    ],
)
def test_a_bad_history_is_explained(tmp_path, content, message):
    (tmp_path / "h.json").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_history(tmp_path / "h.json")
