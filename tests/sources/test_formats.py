import json
import quopri

import pytest

from rejoinder.errors import UserError
from rejoinder.sources.documents import read_articles
from rejoinder.sources.formats import document
from rejoinder.sources.formats import pdf as pdf_format
from rejoinder.sources.paths import cited_names, expand, own_files
from rejoinder.store.tally import Tally
from support.documents import column, docx, epub, pdf, quoted, run
from support.news import html

FIRST, SECOND = "The caf\u00e9\u2019s ferry lost \u00a39 a day.", "Its fares never rose."
TEXT = f"{FIRST} {SECOND}"
PAGE = html(
    f"<article><p>{TEXT}</p></article>",
    '<title>Ferries</title><meta name="author" content="Ida Roe">'
    '<meta property="article:published_time" content="2021-03-04T10:00:00Z">',
).encode()
ROW = {"headline": "Ferries", "authors": ["Ida Roe"], "publishedAt": 1614852000, "body": TEXT}
TABLE = f"Title;Author;Date;Content\r\nFerries;Ida Roe;2021/03/04;{TEXT}\r\n"
FILES = {
    "a.pdf": pdf(column([TEXT])),
    "a.docx": docx(run(TEXT)),
    "a.epub": epub(f"<p>{FIRST}</p>", f"<h1>Did they?</h1><p>{SECOND}</p>"),
    "a.md": f"---\ntitle: Ferries\nauthor: Ida Roe\ndate: 2021-03-04\n---\n# Why?\n{FIRST}[^1]\n"
    "Its **fares** ~~often~~ [never](https://a.test) rose.".encode("utf-16"),
    "a.html": PAGE,
    "a.mhtml": b"Content-Type: multipart/related; boundary=B\n\n--B\nContent-Type: text/html\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(PAGE) + b"\n--B--",
    "array.json": json.dumps([ROW], indent=2).encode(),
    "wrapped.json": json.dumps({"status": "ok", "articles": [ROW]}).encode(),
    "tags.jsonl": json.dumps(ROW | {"body": f"<p><b>{FIRST}</b></p><p>{SECOND}</p>"}).encode(),
    "excel.csv": f"My clippings\r\n\r\n{TABLE}".encode("cp1252"),
    "unicode.tsv": TABLE.replace(";", "\t").replace("2021/03/04", "44259").encode("utf-16"),
}
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<11><11>]"
DRM = {"META-INF/encryption.xml": '<e><CipherReference URI="book/c%200.xhtml"/></e>'}


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return saved


@pytest.fixture
def sentences(saved, settings):
    return lambda name, content: [text for text, _ in quoted(saved(name, content), settings)]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_sentences_and_citation(saved, sentences, tmp_path, name):
    assert sentences(name, FILES[name]) == [FIRST, SECOND]
    (article,) = read_articles(tmp_path / name, Tally(), 0)
    cited = [article[key] for key in ("title", "author", "date", "path")]
    assert cited == ["Ferries", "Ida Roe", "2021-03-04", name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_in_the_usual_encodings(sentences, encoding):
    assert sentences("a.txt", TEXT.encode(encoding)) == [FIRST, SECOND]


def test_a_row_is_cited_by_its_link_or_else_its_file_and_number(saved):
    path = saved("a.csv", b"link,remark\nhttps://a.test/1,One.\n,Two.\n")
    rows = read_articles(path, Tally(), 0, name="x/a.csv", text_field="Remark")
    assert [row["url"] for row in rows] == ["https://a.test/1", "x/a.csv, row 2"]


def test_a_file_is_named_by_its_path_within_the_folder(saved, tmp_path):
    for name in ("a/2023/r.txt", "a/n.md", "b/n.md", "b/README.md", "b/p.jpg", "b/~$r.docx"):
        saved(name, b"x")
    patterns = [str(tmp_path / "a"), str(tmp_path / "b")]
    names = cited_names(patterns, own_files("index", patterns))
    assert list(names.values()) == ["2023/r.txt", "a/n.md", "README.md", "b/n.md", "p.jpg"]
    assert [path.name for path in expand("--news", patterns)] == ["r.txt", "n.md", "n.md"]


@pytest.mark.parametrize(
    ("markup", "sentence"),
    [
        ("Nobody believes<br>Lund sold it.", "Nobody believes Lund sold it."),
        ("<b>Fares</b><br>Lund sold it.", "Lund sold it."),
        ("It cost <del>80</del> <ins>8</ins> pounds.<sup>2</sup>", "It cost 8 pounds."),
        ("It is 10<sup>3</sup> m<sup>2</sup> wide.", "It is 10\u00b3 m\u00b2 wide."),
        ('Its 2<sup>nd</sup> trip<a href="#n">[4]</a> failed.', "Its 2nd trip failed."),
        ('It is <span class="share">not</span> safe.', "It is not safe."),
        ("It is<span hidden> not</span> <q>safe</q>.", "It is \u201csafe\u201d."),
    ],
)
def test_markup_inside_a_sentence(sentences, markup, sentence):
    page = html(f"<article><p>{markup}</p><p>{TEXT}</p></article>")
    assert sentences("a.html", page.encode()) == [sentence, FIRST, SECOND]


def test_a_list_is_kept_with_its_lead_in(saved):
    body = f"<p>It has:</p><ul><li><span>Two decks</span></li><li>Oars</li></ul><p>{TEXT}</p>"
    (article,) = read_articles(saved("a.html", html(body).encode()), Tally(), 0)
    assert article["text"] == f"It has:\n\n\u2022 Two decks\n\n\u2022 Oars\n\n{TEXT}"


def test_tracked_changes_are_accepted(sentences):
    changes = f"<w:del>{run('always')}</w:del><w:ins>{run('never')}</w:ins>"
    mark = run("3", '<w:vertAlign w:val="superscript"/>')
    assert sentences("a.docx", docx(run("Its fares ") + changes + run(" rose.") + mark)) == [SECOND]


@pytest.mark.parametrize("across", [False, True])
def test_a_sentence_goes_on_past_a_column_a_footnote_and_a_running_head(saved, settings, across):
    left = column(
        [
            "Fares rose in the spring of",
            "that year, and so did costs.",
            "The board did not think that",
        ]
    )
    right = column(
        [
            "Lund had sold the old ferry.",
            "The crew said that the desa-",
            "lination plant was never the",
        ],
        x=320,
    )
    body = (
        [line for row in zip(left, right, strict=True) for line in row] if across else left + right
    )
    notes = [(218, 692, 6, "1"), (50, 80, 8, "The accounts are public.")]
    body.insert(body.index(left[1]) + 1, notes[0])
    heads = [[(50, 760, 10, "Harbour Review"), (300, 40, 10, str(n))] for n in (7, 8)]
    content = pdf(heads[0] + body + notes[1:], heads[1] + column(["cause of the delay. It shut."]))
    assert sorted(quoted(saved("a.pdf", content), settings)) == [
        ("Fares rose in the spring of that year, and so did costs.", 1),
        ("It shut.", 2),
        ("The accounts are public.", 1),
        ("The board did not think that Lund had sold the old ferry.", 1),
        ("The crew said that the desalination plant was never the cause of the delay.", 1),
    ]


def test_a_sentence_goes_on_in_a_narrow_column(sentences):
    left = ["The auditors of the harbour board", "have found no sign at all that any"]
    left.append("members of the Eastwick Harbour")
    right = ["Commissioners Superintendency", "sold the ferry."]
    content = pdf(column(left) + column(right, x=230))
    assert sentences("a.pdf", content) == [" ".join(left + right)]


def test_a_first_line_in_smaller_type_starts_the_sentence(sentences):
    first, second = column(["NO ONE ON THE BOARD OF THE PIER SAW", "Lund sell the old ferry."])
    assert sentences("a.pdf", pdf([(*first[:2], 8, first[3]), second])) == [
        f"{first[3]} {second[3]}"
    ]


def test_a_footnote_s_mark_does_not_cut_the_note_above_it(sentences):
    above = [(50, 219, 7, "The report on the pier is dated March"), (50, 211, 7, "2020, or later.")]
    notes = [*above, (54, 205.5, 4.5, "8"), (57, 203, 7, "Lund sold the old ferry that spring.")]
    assert sentences("a.pdf", pdf(notes)) == [
        "The report on the pier is dated March 2020, or later.",
        "Lund sold the old ferry that spring.",
    ]


def test_numbers_of_sections_and_rows_of_tables_are_not_quoted(sentences):
    text = f"IV.\n\nTable 2.\n\n[Online].\n\nFuel ........ $85.\n\nNo. {TEXT}"
    assert sentences("a.txt", text.encode()) == ["No.", FIRST, SECOND]


@pytest.mark.parametrize(
    ("written", "cited"),
    [
        ("<b>Ida</b> \x1b[32mRoe\x1b[0m\0", "Ida Roe"),
        ("Why a <b in C", "Why a <b in C"),
        ("ferries_v2.pdf", None),
        ("51234 12..27", None),
    ],
)
def test_a_citation_has_no_markup_and_no_name_that_a_program_made_up(written, cited):
    assert document.stated(written) == cited


def test_a_markdown_heading_may_have_a_no_break_space(saved):
    (article,) = read_articles(saved("a.md", f"#\u00a0Ferries\n{TEXT}".encode()), Tally(), 0)
    assert article["title"] == "Ferries"


def test_too_many_malformed_rows_are_an_error_only_when_strict(saved):
    path, tally = saved("a.jsonl", b'{"text": "One."}\noops\n'), Tally()
    assert [row["text"] for row in read_articles(path, tally, 0)] == ["One."]
    assert "line 2" in tally.skipped["a.jsonl"]
    with pytest.raises(UserError, match="line 2"):
        list(read_articles(path, Tally(), 0, strict=True))


UNREADABLE = {
    "cut.pdf": (FILES["a.pdf"][:90], "damaged"),
    "locked.pdf": (pdf(column([TEXT]), trailer=LOCK), "password"),
    "scan.pdf": (pdf([]), "OCR"),
    "long.pdf": (pdf([], [], []), "more than 2 pages"),
    "cut.docx": (FILES["a.docx"][:90], "damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(90), "password"),
    "large.docx": (docx(run(" " * 2**20)), "unpacks to more than 1 MiB"),
    "locked.epub": (epub("<p>x</p>", more=DRM), "DRM"),
    "cut.json": (FILES["array.json"][:60], "cut short"),
    "list.csv": (b"name,size\na,1\n", "passages.text_field"),
    "bad.warc": (b"no crawl\n", "Cannot read"),
    "binary.txt": (b"a\0\1\0b", "binary"),
    "empty.md": (b"", "empty"),
    "p.jpg": (b"\xff\xd8\xff", "none of .pdf, .docx"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_skipped(saved, monkeypatch, name):
    monkeypatch.setattr(pdf_format, "MAX_PAGES", 2)
    monkeypatch.setattr(document, "MAX_UNPACKED_BYTES", 2**20)
    (content, reason), tally = UNREADABLE[name], Tally()
    assert list(read_articles(saved(name, content), tally, 0)) == []
    assert reason in tally.skipped[name]
    assert name in tally.warnings[0]
    assert tally.dropped.total() == 1
