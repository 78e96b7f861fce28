import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.text.clean import _blocks, _parsed_blocks, paragraphs

FOOTERS = [
    "*Hello, users of CMV! This is a footnote from your moderators. Mind the "
    "[rules](http://example.org/rules). Happy CMVing!*",
    "*This is a footnote from the CMV moderators. Please read the rules. Happy CMVing!*",
]


def texts(markup):
    return [(paragraph.text, paragraph.quoted) for paragraph in paragraphs(markup)]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Tom &amp; Jerry &amp;#8710; &amp;amp;lt;3", "Tom & Jerry \N{INCREMENT} <3"),
        ("this&nothing, AT&T; fine", "this&nothing, AT&T; fine"),
        ("**bold**, *slanted*, ~~gone~~ and `code`", "bold, slanted, gone and code"),
        ("[a study](http://example.org/a_(b)) shows", "a study shows"),
        ("See https://example.org/a?b=1&amp;c=2, or www.example.org.", "See [URL], or [URL]."),
        ("[i]t is so, [p]eople say, and [I] agree", "[i]t is so, [p]eople say, and [I] agree"),
        ("d***n it, d*rn it, 2*3*4, ** so", "d***n it, d*rn it, 2*3*4, so"),
        ("one<br>two <i>three</i>", "one two three"),
        ("cafe\N{COMBINING ACUTE ACCENT}", "caf\N{LATIN SMALL LETTER E WITH ACUTE}"),
        ("one\r\nline", "one line"),
        ("    indented prose", "indented prose"),
        ("[b]loud[/b] and >!hidden!< words", "loud and hidden words"),
        ("2 < 3 and 2^10 > 5 * 4", "2 < 3 and 2^10 > 5 * 4"),
    ],
)
def test_markup_goes_and_the_words_stay(markup, text):
    assert texts(markup) == [(text, False)]


@pytest.mark.parametrize(
    "markup",
    [
        "> Theirs\n\nMine",
        "<blockquote><p>Theirs</p></blockquote><p>Mine</p>",
        "&gt;Theirs\n\nMine",
        "&amp;gt; Theirs\r\n\r\nMine",
        "[QUOTE=a]Theirs[/quote]Mine",
    ],
)
def test_every_spelling_of_a_quotation(markup):
    assert texts(markup) == [("Theirs", True), ("Mine", False)]


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("above", ["\n\n_____\n\n&gt; ", "\n\n&gt; ", "\n\n", "\n_____\n\n"])
def test_the_footer_goes_and_nothing_with_it(footer, above):
    markup = f"My view.{above}{footer}\n\nEdit: I still hold it."
    assert texts(markup) == [("My view.", False), ("Edit: I still hold it.", False)]


def test_a_writer_may_greet_the_forum():
    assert texts("Hello, users of CMV! I hold a view.") == [
        ("Hello, users of CMV! I hold a view.", False)
    ]


def test_list_items_are_paragraphs():
    assert [text for text, _ in texts("# Why\n\n1. Cost\n2. Time")] == ["Why", "Cost", "Time"]


def test_a_pasted_attribution_is_a_quotation():
    assert [quoted for _, quoted in texts("Originally Posted by a: no.\n\nYes.")] == [True, False]


LINE_STARTS = ["", "", "", ">", "> ", ">> ", "  ", "\t", "- ", "1. ", "# "]
LINE_ENDS = ["", "So it is.", '"No" (a) ! ', "a *b", "c* d", "[e]", "[e]: f", "```", "===", "a|b"]
LINE_ENDS += ["-|-", "g\\", "h &lt; i", "<j@k.org>", "~~l~~", "_m_", "`n`", "\N{NO-BREAK SPACE}"]
BREAKS = ["\n\n", "\n\n", "\n", "\r\n", "\r", "\n \n", "\n\n\n"]


@settings(max_examples=500)
@given(st.lists(st.tuples(*map(st.sampled_from, (LINE_STARTS, LINE_ENDS, BREAKS))), max_size=6))
def test_prose_reads_the_same_without_the_parser(lines):
    markdown = "".join(map("".join, lines)).removesuffix("\n")
    quick, parsed = (
        [(words.split(), quoted) for words, quoted in read(markdown) if words.split()]
        for read in (_blocks, _parsed_blocks)
    )
    assert quick == parsed
