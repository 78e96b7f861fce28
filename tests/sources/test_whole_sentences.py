"""Whatever the markup or the wrapping, the quotable sentences are those that the writer wrote."""

import json
import textwrap
from html import escape

import hypothesis
import pytest
from hypothesis import strategies as st

from support.documents import column, docx, epub, pdf, quoted, run
from support.news import html

SUBJECTS = ["The board", "Sen. Voss, D-Calif.,", "The U.S. Navy", "Ms. Park", "Nobody in Eastwick"]
VERBS = ["doubts that", "believes", "never said", "found no sign that"]
CLAUSES = [
    "Lund sold the old ferry for $2.50.",
    "Gov. Roe met J. R. Okoro at 9 a.m. Monday.",
    "the No. 3 pier (built in 1911) is safe.",
    "Okoro wrote, \u201cIt is cheap. It is safe.\u201d",
    "40 caf\u00e9s & bars will shut!",
]
HEADINGS = ["Ferry finances", "What the auditor found", "Costs"]

sentence = st.tuples(*map(st.sampled_from, (SUBJECTS, VERBS, CLAUSES))).map(" ".join)
section = st.tuples(
    st.sampled_from(HEADINGS), st.lists(sentence, min_size=2, max_size=4).map(tuple)
)


def wrapped(sections, width):
    return [
        line
        for heading, sentences in sections
        for line in (heading, "", *textwrap.wrap(" ".join(sentences), width), "")
    ]


def as_text(sections, width, draw):
    return (
        draw.choice(["\n", "\r\n"])
        .join(wrapped(sections, width))
        .encode(draw.choice(["utf-8", "utf-16", "cp1252"]))
    )


def as_pages(sections, width, draw):
    lines, height = wrapped(sections, width), draw.randint(4, 9)
    return [lines[start : start + height] for start in range(0, len(lines), height)]


def as_paged_text(*given):
    pages = enumerate(as_pages(*given), start=1)
    return "".join("\n".join(["Review", "", *page, "", f"{n}\n\f"]) for n, page in pages).encode()


def as_pdf(*given):
    return pdf(*([line for line in column(page) if line[3]] for page in as_pages(*given)))


def as_markdown(sections, width, _):
    return "\n".join(
        f"## {line}" if line in HEADINGS else line for line in wrapped(sections, width)
    ).encode()


def markup(sections, _, draw):
    forms = [
        *["{} "] * 9,
        "{}<br>",
        "{}\n",
        "<em>{}</em> ",
        "{} <del>not</del> ",
        "{}<sup>[2]</sup> ",
    ]

    def paragraph(sentences):
        return "".join(
            draw.choice(forms).format(escape(word)) for word in " ".join(sentences).split()
        )

    return "".join(f"<h2>{heading}</h2><p>{paragraph(text)}</p>" for heading, text in sections)


def as_docx(sections, width, _):
    parts = (part for heading, text in sections for part in (heading, " ".join(text)))
    return docx(*("".join(run(p[n : n + width]) for n in range(0, len(p), width)) for p in parts))


FORMS = {
    "a.txt": as_text,
    "paged.txt": as_paged_text,
    "a.pdf": as_pdf,
    "a.md": as_markdown,
    "a.docx": as_docx,
    "a.html": lambda *given: html(f"<article>{markup(*given)}</article>").encode(),
    "a.epub": lambda *given: epub(markup(*given)),
    "a.jsonl": lambda *given: json.dumps({"text": markup(*given)}).encode(),
}


@pytest.mark.parametrize("name", FORMS)
@hypothesis.settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
@hypothesis.given(
    sections=st.lists(section, min_size=1, max_size=3, unique_by=(lambda s: s[0], lambda s: s[1])),
    width=st.integers(50, 84),
    draw=st.randoms(use_true_random=True),
)
def test_every_quotable_sentence_is_whole(tmp_path, settings, name, sections, width, draw):
    (path := tmp_path / name).write_bytes(FORMS[name](sections, width, draw))
    written = [sentence for _, sentences in sections for sentence in sentences]
    assert [sentence for sentence, _ in quoted(path, settings)] == written
