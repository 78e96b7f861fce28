import pytest

from rejoinder.sources.nesting import MAX_DEPTH
from rejoinder.sources.pages import MAX_PAGE_BYTES, Page, page_article
from rejoinder.store.tally import Tally
from support.news import BODY, PARAGRAPHS, TEXT, canonical, html

TIMES = "https://www.nytimes.com"
STORY = f"{TIMES}/2015/03/04/us/bridge.html"
FIRST, SECOND = BODY
NOISE = "This sentence is no part of the article, though it is long enough to pass for one."
LAYOUTS = {
    "2018": f"""<section name="articleBody"><div><p>{FIRST}</p></div>
        <figure><p>{NOISE}</p></figure><div id="story-ad-1-slug"><p>Advertisement</p></div>
        <a href="/other"><div><h2>Related</h2><p>{NOISE}</p></div></a>
        <section class="interactive-content"><p>{NOISE}</p></section>
        <ul><li><p>{SECOND}</p></li></ul></section>""",
    "2018, early": f'<div class="StoryBodyCompanionColumn"><div>{PARAGRAPHS}</div></div>',
    "2014": f"""<div class="story-body"><p class="story-body-text">{FIRST}</p><p>{NOISE}</p></div>
        <div class="story-body"><p class="story-body-text">{SECOND}</p></div>""",
    "2010": f"""<div class="articleBody"><nyt_text><p>{FIRST}</p></nyt_text></div><p>{NOISE}</p>
        <div class="articleBody"><p>{SECOND}</p><div class="authorIdentification">{NOISE}</div>
        </div>""",
    "2006": f'<div id="articleBody"><div id="articleInline"><p>{NOISE}</p></div>{PARAGRAPHS}</div>',
    "1999": f"<table><tr><td><NYT_TEXT>{FIRST}<P>{SECOND}</NYT_TEXT></td></tr></table>",
    "mobile": "".join(f'<p class="p-block">{paragraph}</p>' for paragraph in BODY),
    "blog": f'<div class="entry-content">{PARAGRAPHS}</div>',
}
TEASERS = "".join(
    f'<h2><a href="/{n}">Vote {n} ends in a tie</a></h2>{PARAGRAPHS}' for n in "12345"
)


def read(markup, url=""):
    tally = Tally()
    found = page_article(Page(markup.encode(), url), tally)
    return {"url": found.url, "text": found.text} if found else dict(tally.dropped)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_of_the_times_gives_the_body_alone(layout):
    page = html(f"<p>{NOISE}</p>{LAYOUTS[layout]}<p>{NOISE}</p>")
    assert read(page, STORY) == {"url": STORY, "text": TEXT}


def test_a_page_of_the_times_with_no_address_is_known_by_its_styles():
    styles = '<link rel="stylesheet" href="http://graphics8.nytimes.com/a.css">'
    assert read(html(f"{LAYOUTS['blog']}<p>{NOISE}</p>", styles))["text"] == TEXT


def test_an_unknown_layout_goes_to_the_general_extractor_and_is_counted():
    tally = Tally()
    assert page_article(Page(html().encode(), STORY), tally).text == TEXT
    assert tally.counted == {"unknown_nytimes_layout": 1}


def test_another_site_gives_its_prose():
    body = f"<h1>Is it safe?</h1><div>By A. Writer</div>{PARAGRAPHS}<aside>{NOISE}</aside>"
    assert read(html(body))["text"] == TEXT


@pytest.mark.parametrize(
    ("head", "url"),
    [
        (canonical("https://a.test/x") + '<meta property="og:url" content="https://b.test">', "a"),
        (canonical("/relative") + '<meta property="og:url" content=" https://b.test/x ">', "b"),
    ],
)
def test_a_page_states_its_address(head, url):
    assert read(html(head=head))["url"] == f"https://{url}.test/x"


@pytest.mark.parametrize(
    ("page", "url", "reason"),
    [
        (html(), f"{TIMES}/section/politics", "section_front"),
        (html(), f"{TIMES}/pages/world/index.html", "section_front"),
        (html(), "https://thecaucus.blogs.nytimes.com/2012/01/02/", "section_front"),
        (html(head='<meta name="PT" content="collection">'), STORY, "section_front"),
        (html(), f"{TIMES}/interactive/2015/03/04/us/map.html", "interactive_page"),
        (html(head='<meta name="PT" content="Multimedia">'), STORY, "interactive_page"),
        (html(), "https://paper.test", "section_front"),
        (html(TEASERS), "https://paper.test/politics/", "section_front"),
        (html('<div id="app"></div>'), "https://paper.test/game", "page_without_text"),
    ],
    ids=range(9),
)
def test_what_is_no_article_is_counted(page, url, reason):
    assert read(page, url) == {reason: 1}


def test_an_article_with_links_to_others_is_no_front():
    assert "text" in read(html(TEASERS), "https://paper.test/council-shuts-old-bridge")
    assert "text" in read(html(TEASERS, '<meta property="og:type" content="article">'))
    assert "text" in read(html(), "https://paper.test/?p=12")


@pytest.mark.parametrize(
    ("encoding", "head", "served"),
    [
        ("utf-8-sig", "", None),
        ("utf-16", "", None),
        ("utf-8-sig", '<meta charset="windows-1252">', "koi8-r"),
        ("cp1252", "", None),
        ("cp1252", '<meta charset="ISO-8859-1">', None),
        ("cp1252", '<meta charset="koi8-r">', "windows-1252"),
        ("utf-8", "", "no-such-charset"),
    ],
)
def test_encodings(encoding, head, served):
    assert page_article(Page(html(head=head).encode(encoding), "", served), Tally()).text == TEXT


def test_a_page_past_a_limit_is_refused():
    assert read(html() + " " * MAX_PAGE_BYTES) == {"oversized_page": 1}
    assert read(html("<div>" * (MAX_DEPTH - 5) + PARAGRAPHS))["text"] == TEXT
    assert read(html("<div>" * 1_000_000 + PARAGRAPHS)) == {"overnested_page": 1}
    left_open = "".join(f"<font size={size}>" for size in range(400))
    assert read(html(f"<p>{left_open}" + "<p>A." * 2000)) == {"overnested_page": 1}


def test_tags_that_nest_nothing_are_not_depth():
    many = 2 * MAX_DEPTH
    flat = f"<script>'{'<div>' * many}'</script><!-- {'<div>' * many} --><svg>{'<g/>' * many}</svg>"
    assert read(html(flat + "<br><p><div></div>" * many + PARAGRAPHS))["text"] == TEXT
