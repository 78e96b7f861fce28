import pytest
from flask import Blueprint
from selenium.webdriver import Keys

from rejoinder.evaluate.study.design import ASPECTS
from rejoinder.evaluate.study.ratings import Ratings
from rejoinder.web.rating import rating_pages
from support.browser import (
    another_tab,
    assert_accessible,
    phone,
    press,
    select,
    serving,
    wait_for,
    wait_until,
)
from support.studies import MARKUP, questions, small_study

pytestmark = pytest.mark.browser

STUDY = small_study()


@pytest.fixture
def ratings(tmp_path):
    return Ratings(tmp_path)


@pytest.fixture
def url(ratings):
    with serving(rating_pages(STUDY, ratings)) as address:
        yield address


def sign_in(browser, url, name):
    browser.get(url)
    wait_until(browser, lambda: select(browser, "#rater:focus"))
    press(browser, name, Keys.ENTER)
    wait_for(browser, "Debate 1 of 2")


def scores(browser):
    return "".join(box.get_attribute("value") for box in select(browser, ":checked"))


def follow(browser, link):
    browser.find_element("partial link text", link).send_keys(Keys.ENTER)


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
    assert scores(browser) == "5421"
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


def test_typing_goes_on_after_a_click_and_scrolling_changes_nothing(browser, url, ratings):
    browser.get(f"{url}threads/1?rater=ann")
    select(browser, ".scale label")[4].click()
    press(browser, Keys.DOWN, "23", Keys.DOWN, Keys.UP, Keys.DOWN)
    wait_for(browser, "Saved")
    assert scores(browser) == "523"
    assert list(ratings.of("ann").values()) == [5, 2, 3]
    assert browser.execute_script("return scrollY") > 0


def test_a_correction_in_a_second_tab_stays(browser, url, ratings):
    browser.get(first := f"{url}threads/1?rater=ann")
    press(browser, "333333333")
    wait_for(browser, "Saved")
    with another_tab(browser, first):
        select(browser, ".scale label")[0].click()
        wait_for(browser, "Saved")
    wait_until(browser, lambda: scores(browser) == "133333333")
    ratings.save("ann", {list(ratings.of("ann"))[1]: 2})  # which this tab never hears of
    press(browser, Keys.ENTER)
    wait_for(browser, "Debate 2 of 2")
    assert list(ratings.of("ann").values()) == [1, 2, *[3] * 7]


def test_a_rater_finds_their_name_and_place_on_pages_that_are_accessible(browser, url, ratings):
    ratings.save("ann", dict.fromkeys(questions(STUDY.threads[0])[:2], 4))
    browser.get(url)
    assert_accessible(browser)
    select(browser, "#rater")[0].send_keys("Anne", Keys.ENTER)
    wait_for(browser, "Have you rated before?")
    follow(browser, "Yes, I am ann")
    wait_for(browser, "Debate 1 of 2")
    assert_accessible(browser)
    follow(browser, "All debates")
    wait_for(browser, "2 of 9 answered")
    assert_accessible(browser)
    follow(browser, "tax number 1")
    wait_for(browser, "Debate 2 of 2")
    follow(browser, "Instructions")
    wait_for(browser, "three statements")
    follow(browser, "Back to debate 2")
    wait_for(browser, "Debate 2 of 2")
    assert "rater=ann" in browser.current_url


def test_another_study_gives_its_reason_and_the_answers_wait_for_their_own(browser, tmp_path):
    pilot, other = Ratings(tmp_path / "pilot"), Ratings(tmp_path / "other")
    with serving(rating_pages(STUDY, pilot)) as url:
        browser.get(f"{url}threads/1?rater=ann")
    with serving(rating_pages(STUDY, other), url):
        press(browser, "45")
        wait_for(browser, "restarted with --study pilot")
        assert "trying again" not in select(browser, "#status")[0].text
    with serving(rating_pages(STUDY, pilot), url):
        browser.refresh()
        wait_until(browser, lambda: len(pilot.of("ann")) == 2 and scores(browser) == "45")
    assert (list(pilot.of("ann").values()), other.by_rater()) == ([4, 5], {})
