import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from rejoinder.reply import Replier
from rejoinder.web.replying import reply_pages
from support.browser import chromium, phone, press, select, serving, wait_for
from support.replies import OPINION, SCRIPT_URL
from support.studies import MARKUP

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def tab_to(browser, selector):
    for _ in range(300):
        if select(browser, f"{selector}:focus"):
            return browser.switch_to.active_element
        press(browser, Keys.TAB)
    raise AssertionError(f"Tab never reaches {selector}")


def submit(browser, button):
    """A new reply takes the focus."""
    tab_to(browser, button).send_keys(Keys.ENTER)
    WebDriverWait(browser, 60, 0.05).until(lambda _: select(browser, "#reply-heading:focus"))
    return select(browser, "#text")[0].text


def test_a_debate_is_edited_and_goes_on_by_keyboard_alone(browser, replier):
    with serving(reply_pages(replier)) as url:
        browser.get(url)
        tab_to(browser, "#opinion").send_keys(OPINION)
        tab_to(browser, "#system").send_keys("multi-s")
        free = replier.reply(OPINION, system="multi-speaker")
        assert submit(browser, "#start button") == free.text

        tab_to(browser, "#plan select").send_keys("p")
        ban = tab_to(browser, "#plan button[value=ban]")
        ban.send_keys(Keys.SPACE)
        assert ban.get_attribute("aria-pressed") == "true"
        tab_to(browser, "#phrase").send_keys("Carbon tax", Keys.ENTER)
        banned = next(phrase for sentence in free.sentences for phrase in sentence.phrases)
        edited = replier.reply(OPINION, pin=["carbon tax"], ban=[banned], styles={1: "premise"})
        assert submit(browser, "#regenerate") == edited.text
        chips = [item.get_attribute("data-phrase") for item in select(browser, "#plan .phrases li")]
        assert ("carbon tax" in chips, banned in chips) == (True, False)
        assert select(browser, "#plan select")[0].get_attribute("value") == "premise"
        links = [link.get_attribute("href") for link in select(browser, "#sources a")]
        assert links == [passage.url for passage in edited.evidence]

        tab_to(browser, "#turn").send_keys("Shops would gain customers.")
        submit(browser, "#answer button")
        assert [turn.text for turn in select(browser, "#history li")] == [
            f"rejoinder\n{edited.text}",
            "You\nShops would gain customers.",
        ]


@pytest.mark.hub
def test_the_default_marks_each_sentences_source(browser, replier):
    with serving(reply_pages(replier)) as url:
        browser.get(url)
        tab_to(browser, "#opinion").send_keys(OPINION)
        reply = replier.reply(OPINION, system="rebuttal")
        assert submit(browser, "#start button") == reply.text
        assert select(browser, "#plan > li > span")[0].text == f"{reply.sentences[0].text} [1]"
        assert not select(browser, "#plan select:enabled")


def test_markup_stays_text_and_the_page_fits_a_phone(browser, own_root):
    with serving(reply_pages(Replier(own_root))) as url, phone(browser):
        browser.get(url)
        tab_to(browser, "#opinion").send_keys("Lighthouses")
        tab_to(browser, "#system").send_keys("ret")
        assert MARKUP in submit(browser, "#start button")
        assert SCRIPT_URL in select(browser, "#sources")[0].text
        assert not select(browser, "#sources a, main script, #text *, #plan span *")
        assert browser.execute_script("return document.documentElement.scrollWidth") == 320

        tab_to(browser, "#turn").send_keys("<i>Free</i> trams")
        assert "Free trams drew" in submit(browser, "#answer button")
        ours, theirs = (turn.text for turn in select(browser, "#history li"))
        assert (MARKUP in ours, theirs) == (True, "You\n<i>Free</i> trams")
        assert len(select(browser, "#history li *")) == 2  # the speakers

        tab_to(browser, "#phrase").send_keys("purple zebras", Keys.ENTER)
        tab_to(browser, "#regenerate").send_keys(Keys.ENTER)
        wait_for(browser, "No passage was found to quote 'purple zebras'")
        assert "Free trams drew" in select(browser, "#text")[0].text
