import csv
import io
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from rejoinder.evaluate.compare import formats, plots, tables
from rejoinder.evaluate.compare.comparison import compare
from rejoinder.evaluate.compare.from_root import scorecards
from rejoinder.evaluate.compare.labels import labelled
from rejoinder.evaluate.compare.report import html
from rejoinder.evaluate.compare.terminal import terminal
from rejoinder.evaluate.scoring import score_system
from rejoinder.store.root import Root
from support.scored import stored_examples, stored_outputs, target

MARKUP = r"=1 <b>x</b> | *y* [z](u) &amp; $\input{a}$ 5% #_^~"


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    stored_examples(root := Root(tmp_path_factory.mktemp("root")))
    replies = {"retrieval": target, "generic": lambda _: MARKUP}
    scores = {n: score_system(root, n, stored_outputs(root, n, f)) for n, f in replies.items()}
    return scorecards(root, scores, "")


@pytest.fixture(scope="module")
def report(cards):
    """The markup is both a reply and a run's label."""
    return compare({"retrieval": cards["retrieval"], MARKUP: cards["generic"]}, "retrieval", 100)


@pytest.mark.parametrize(
    ("on", "marks"),
    [
        ({"turns.last": 2, "turns.phrases": 10}, ["turns.last=0", "turns.last=2"]),
        ({"test.debates": 9}, ["test.debates=0", "test.debates=9"]),
        ({"hybrid.enabled": True}, ["hybrid.enabled=false", "hybrid.enabled=true"]),
    ],
)
def test_a_switch_that_only_one_run_records_tells_them_apart(cards, on, marks):
    plain = cards["generic"]
    switched = replace(plain, settings=plain.settings | on, run_id="b", data="other")
    named = labelled([plain, switched])
    assert list(named) == [f"generic [{mark}]" for mark in marks]
    warnings = " ".join(compare(named, None, 10)["warnings"])
    assert ("They differ in turns.last." in warnings) == ("turns.last" in on)


def test_markup_stays_text_in_the_page_and_its_plots(report):
    page = html(report)
    assert "<b>" not in page
    assert "=1 &lt;b&gt;x&lt;/b&gt;" in page
    sources = re.findall(r'(?:src|href)="([^#][^"]*)"', page)
    assert [source.partition(",")[0] for source in sources] == ["data:image/svg+xml;base64"] * 4
    plot = ElementTree.fromstring(b64decode(sources[1].partition(",")[2]))
    assert MARKUP in plot.itertext()


def test_markup_stays_text_in_markdown(report):
    text = formats.markdown(tables.example_tables(report)[:1], [])
    inline = [
        t.children for t in MarkdownIt("commonmark").enable("table").parse(text) if t.children
    ]
    assert [[(t.type, t.content) for t in cell] for cell in inline[-2:]] == [[("text", MARKUP)]] * 2


def test_markdown_makes_no_link_of_an_address_and_leaves_a_p_value_readable():
    cells = [tables.Cell("<3a@b.com>"), tables.Cell("1", p="p<0.001")]
    text = formats.markdown([tables.Table("", "", ["A", "B"], [cells])], [])
    assert "<a " not in MarkdownIt("commonmark").render(text)
    assert "1 (p<0.001)" in text


def test_the_legend_describes_no_test_that_was_not_made(cards, report):
    assert "100 shuffles" in tables.legend(report)
    apart = cards | {"generic": replace(cards["generic"], test_set="")}
    assert "No run could be tested against generic" in tables.legend(compare(apart, "generic", 100))


def test_markup_stays_text_in_latex(report):
    escaped = (
        r"=1 \textless{}b\textgreater{}x\textless{}/b\textgreater{} \textbar{} {*}y{*} {[}z{]}(u) "
        r"\&amp; \$\textbackslash{}input\{a\}\$ 5\% \#\_\textasciicircum{}\textasciitilde{}"
    )
    lines = formats.latex(tables.example_tables(report), []).splitlines()
    assert rf"{escaped} & {escaped} \\" in lines


def test_a_formula_stays_text_in_csv(report):
    examples = list(csv.DictReader(io.StringIO(formats.examples_csv(report))))
    scores = list(csv.DictReader(io.StringIO(formats.scores_csv(report))))
    assert examples[-1]["text"] == examples[-1]["from"] == scores[-1]["run"] == f"'{MARKUP}"


def test_a_terminal_obeys_nothing_in_a_debate():
    table = tables.Table("", "", ["A", "B"], [[tables.Cell("[red]"), tables.Cell("a\x1b[2Jb")]])
    assert terminal([table], [], False).split()[-3:] == ["[red]", "a", "[2Jb"]


def test_a_narrow_terminal_cuts_no_figure(cards, monkeypatch):
    monkeypatch.setenv("COLUMNS", "45")
    table = tables.score_tables(compare(cards, "generic", 100))[0]
    printed = terminal([table], [], False)
    assert max(map(len, printed.splitlines())) <= 45
    for row in table.rows:
        assert all(part in printed for cell in row for part in (cell.text, *cell.details))


def test_a_score_without_a_table_of_its_own_is_shown(cards):
    card = replace(cards["generic"], scores={"wit": 3}, intervals={"wit": [2, 4]})
    table = tables.score_tables(compare({"generic": card}, None, 1))[-1]
    assert (table.headings[1], table.rows[0][1].text) == ("wit", "3.00")


def test_the_pretraining_plot_pairs_systems_of_the_same_data(cards):
    def card(system, meteor, data="ours"):
        settings = {"system.start_from": "seq2seq"} if "pretrained" in system else {}
        changed = {"system": system, "data": data, "settings": settings, "intervals": {}}
        return system, replace(cards["generic"], scores={"meteor": meteor}, **changed)

    runs = [card("seq2seq", 5), card("dec", 6), card("dec-pretrained", 8), card("other", 1)]
    runs.append(card("other-pretrained", 2, "theirs"))
    (axes,) = plots.pretraining(compare(dict(runs), None, 1)).axes
    assert [bar.get_width() for bar in axes.patches] == [6, 8]
    assert [line.get_xdata()[0] for line in axes.lines] == [5]
    assert plots.pretraining(compare(cards, None, 1)) is None
