import pytest
from flask import Blueprint
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from rejoinder.evaluate.study.design import ASPECTS
from rejoinder.evaluate.study.ratings import Ratings
from rejoinder.web.rating import rating_pages
from support.browser import chromium, phone, press, select, serving, wait_for
from support.studies import MARKUP, questions, small_study

pytestmark = pytest.mark.browser

STUDY = small_study()


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def ratings(tmp_path):
    return Ratings(tmp_path)


@pytest.fixture
def url(ratings):
    with serving(rating_pages(STUDY, ratings)) as address:
        yield address


def sign_in(browser, url, name):
    browser.get(url)
    WebDriverWait(browser, 60, 0.05).until(lambda _: select(browser, "#rater:focus"))
    press(browser, name, Keys.ENTER)
    wait_for(browser, "Debate 1 of 2")


def test_a_rater_stops_and_goes_on_by_keyboard_alone(browser, url, ratings):
    asked = [
        (candidate.id, aspect)
        for thread in STUDY.threads
        for candidate in thread.shuffled_for("ann")
        for aspect in ASPECTS
    ]
    sign_in(browser, url, "Ann")
    press(browser, "54", Keys.SPACE, Keys.RIGHT, Keys.TAB, Keys.SPACE)
    wait_for(browser, "Saved")
    assert ratings.of("ann") == dict(zip(asked, [5, 4, 2, 1], strict=False))

    sign_in(browser, url, "ann")
    assert [box.get_attribute("value") for box in select(browser, ":checked")] == [*"5421"]
    press(browser, "33333", Keys.ENTER)
    wait_for(browser, "Debate 2 of 2")
    press(browser, "123451234", Keys.ENTER)
    wait_for(browser, "Thank you")
    assert ratings.of("ann") == dict(zip(asked, map(int, "542133333123451234"), strict=True))


def test_markup_stays_text_and_the_page_fits_a_phone(browser, url, ratings):
    with phone(browser):
        browser.get(f"{url}threads/1?rater=bo")
        assert select(browser, ".debate .text")[1].text == MARKUP
        assert not select(browser, "main script, .text *")
        assert browser.execute_script("return document.documentElement.scrollWidth") == 320
        label = select(browser, ".scale label")[3]
        assert min(label.size.values()) >= 44
        label.click()
        wait_for(browser, "Saved")
        assert list(ratings.of("bo").values()) == [4]


def test_a_failed_save_is_shown_and_tried_again(browser, url, ratings, tmp_path):
    browser.get(f"{url}threads/1?rater=cy")
    (obstacle := tmp_path / "ratings").write_text("a file where the folder belongs")
    press(browser, "12")
    wait_for(browser, "Not saved")
    obstacle.unlink()
    wait_for(browser, "Saved")
    assert list(ratings.of("cy").values()) == [1, 2]


def test_a_form_on_another_site_saves_nothing(browser, url, ratings):
    field = ".".join(questions(STUDY.threads[0])[0])
    other = Blueprint("other", __name__)

    @other.get("/")
    def form():
        return f"""<form method="post" action="{url}threads/1?rater=ann">
            <button name="{field}" value="5">Send</button></form>"""

    with serving(other) as elsewhere:
        # The other page's own policy would otherwise keep its form from being sent at all.
        browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
        browser.get(elsewhere)
        select(browser, "button")[0].click()
        wait_for(browser, "Only this server's own pages")
        browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": False})
    assert ratings.by_rater() == {}
