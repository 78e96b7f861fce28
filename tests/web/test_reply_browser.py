import pytest
import requests
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from rejoinder.web.replying import MAX_REQUEST_BYTES, reply_pages
from support.browser import (
    another_tab,
    assert_accessible,
    press,
    select,
    serving,
    wait_for,
    wait_until,
)
from support.pages import TITLE, held_up, quick_replier
from support.replies import OPINION, SCRIPT_URL
from support.studies import MARKUP

pytestmark = pytest.mark.browser

TRAMS = "Free trams work"
QUOTE = "Free trams drew walkers and cyclists, and very few drivers."
OTHER = "The transit office lost a third of its income."


def served(replier, again=None):
    return serving(reply_pages(replier), again, MAX_REQUEST_BYTES)


@pytest.fixture
def url(root):
    with served(quick_replier(root)) as address:
        yield address


def shown(browser, selector):
    script = (
        "return [...document.querySelectorAll(arguments[0])].map((e) => e.value ?? e.innerText)"
    )
    return browser.execute_script(script, selector)


def key(browser, selector, *keys):
    """Only what Tab can reach takes keys."""
    script = """const found = document.querySelector(arguments[0]);
        found?.focus();
        return found === document.activeElement && found.tabIndex >= 0"""
    wait_until(browser, lambda: browser.execute_script(script, selector))
    press(browser, *(keys or [Keys.ENTER]))


def settle(browser):
    """Until the reply is whole and all is saved."""
    script = """const $ = (id) => document.getElementById(id);
        return $("current").ariaBusy == "false" && $("saved").textContent == "Saved"
            && !$("evidence-status").textContent.endsWith("…")"""
    wait_until(browser, lambda: browser.execute_script(script))
    return " ".join(shown(browser, "#current .argument > span"))


def start(browser, url, opinion=TRAMS):
    browser.get(url)
    wait_until(browser, lambda: select(browser, "#opinion:focus"))
    press(browser, opinion, Keys.TAB, Keys.ENTER)


def test_a_debate_outlives_a_reload_a_new_debate_and_a_restart(browser, root):
    with served(quick_replier(root)) as url:
        start(browser, url)
        first = settle(browser)
        key(browser, "#draft", "Beehives", Keys.TAB, Keys.ENTER)
        second = settle(browser)
        key(browser, "#draft", "Half a")
        browser.refresh()
        assert (settle(browser), shown(browser, "#draft")) == (second, ["Half a"])
    key(browser, "#draft", Keys.END, " thought")
    wait_for(browser, "Not saved yet")
    with served(quick_replier(root), url):
        key(browser, "#new")
        wait_until(browser, lambda: select(browser, "#opinion:focus"))
        key(browser, "#show-debates")
        wait_for(browser, "2 rounds")
        assert_accessible(browser)
        key(browser, "#debate-list a")
        wait_for(browser, "Your last answer")
        assert shown(browser, "#opinion, #turn, #draft") == [TRAMS, "Beehives", "Half a thought"]
        assert " ".join(shown(browser, "#earlier .argument > span")) == first
        links = [link.get_attribute("href") for link in select(browser, ".sources a")]
        assert links == [f"https://news.example.org/{name}" for name in ("trams", "bees")]


def test_another_opinion_starts_its_own_debate_and_the_old_one_is_kept(browser, url):
    start(browser, url)
    first, old = settle(browser), browser.current_url
    key(browser, "#draft", "Half a")
    select(browser, "#opinion")[0].clear()
    key(browser, "#opinion", "Beehives", Keys.TAB, Keys.ENTER)
    wait_for(browser, "It is doubtful that Beehives")
    settle(browser)
    assert shown(browser, "#opinion, #draft") == ["Beehives", ""]
    browser.get(old)
    assert (settle(browser), shown(browser, "#opinion, #draft")) == (first, [TRAMS, "Half a"])


def test_a_stopped_reply_says_so_and_the_old_one_stays(browser, url, root):
    start(browser, url)
    first = settle(browser)
    with held_up(root):
        key(browser, "#regenerate", Keys.ENTER, Keys.ENTER)
        wait_for(browser, "stopped before the end")
    assert settle(browser) == first


def test_a_slow_reply_streams_and_loses_no_typing_even_to_a_reload(browser, url, root):
    with held_up(root):
        start(browser, url)
        wait_for(browser, "It is doubtful")
        wait_for(browser, "Against the opinion")
        key(browser, "#draft", "Typed meanwhile", Keys.TAB, Keys.ENTER)
        wait_for(browser, "Your answer will keep")
        assert not select(browser, ".quote")
        browser.refresh()
        key(browser, "#draft", Keys.END, " and after")
    assert QUOTE in settle(browser)
    assert shown(browser, "#draft:focus") == ["Typed meanwhile and after"]
    spans, looks = select(browser, ".argument > span"), ("background-color", "font-style")
    assert len({tuple(map(span.value_of_css_property, looks)) for span in spans}) == 3


def test_a_tab_follows_another_and_where_they_differ_both_are_kept(browser, url):
    start(browser, url)
    settle(browser)
    with another_tab(browser, browser.current_url):
        key(browser, "#draft", "Mine")
        settle(browser)
    wait_until(browser, lambda: shown(browser, "#draft") == ["Mine"])

    # A tab also saves while nobody looks at it, as when its reply ends.
    route = browser.current_url.replace("?debate=", "api/debates/")
    saved = requests.get(route, timeout=60).json()
    saved["debate"]["draft"] = "Theirs"
    requests.put(route, json=saved | {"tab": "another"}, timeout=60)
    key(browser, "#draft", Keys.END, " too")
    wait_for(browser, "saved as a copy")
    routes = [route, browser.current_url.replace("?debate=", "api/debates/")]
    drafts = [requests.get(own, timeout=60).json()["debate"]["draft"] for own in routes]
    assert drafts == ["Theirs", "Mine too"]


def test_edits_show_at_once_and_last_and_a_new_opinion_is_answered(browser, url):
    start(browser, url)
    settle(browser)
    key(browser, "#styling summary")
    wait_for(browser, "your own debates with rejoinder run")
    key(browser, "#steering summary", Keys.ENTER, Keys.TAB, "Night buses", Keys.ENTER)
    key(browser, "#bank [value=ban]")
    assert shown(browser, "#edits b") == ["Pinned: night buses", "Banned: free trams"]
    reply = settle(browser)
    assert ("night buses" in reply, QUOTE in reply) == (True, False)

    key(browser, "#opinion", Keys.END, " for transit")
    wait_for(browser, "answers an earlier wording")
    key(browser, "#regenerate")
    assert "Free trams work for transit" in settle(browser)
    key(
        browser,
        "#planning summary",
        Keys.ENTER,
        Keys.TAB * 2,
        "They cost.",
        Keys.TAB * 2,
        Keys.ENTER,
    )
    assert "for transit <img src=x>. They cost." in settle(browser)
    (system := Select(select(browser, "#system")[0])).select_by_value("retrieval")
    settle(browser)
    assert "follow a plan" not in shown(browser, "#problem")[0]
    system.select_by_value("")
    assert ("They cost." in settle(browser), shown(browser, "#problem")) == (True, [""])
    key(browser, "#draft", "Zebras", Keys.TAB, Keys.ENTER)
    wait_for(browser, "Nothing bears on that.")
    key(browser, "#turn", Keys.END, " like beehives")
    key(browser, "#regenerate")
    assert "Think of night buses" in settle(browser)


def test_evidence_is_added_struck_out_read_and_taken_away(browser, url, tmp_path):
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
    browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})
    start(browser, url)
    settle(browser)
    assert "filler" not in shown(browser, "main")[0]
    key(browser, ".against li:last-child button")
    assert settle(browser).endswith(f"“{OTHER}”")
    key(browser, "#current .mark")
    assert shown(browser, "#passage h2, #passage mark") == [TITLE, QUOTE]
    assert "2024-05-01" in shown(browser, "#passage-origin")[0]
    press(browser, Keys.ESCAPE)

    key(browser, ".against li button")
    reply = settle(browser)
    assert (QUOTE in reply, reply.count(OTHER)) == (False, 1)
    assert shown(browser, ".struck .statement") == [QUOTE]
    key(browser, "#steering summary")
    assert_accessible(browser)

    key(browser, "#copy")
    wait_for(browser, "Copied")
    copied = browser.execute_script("return navigator.clipboard.readText()")
    assert f"“{OTHER}” [1]" in copied
    assert copied.endswith(f"[1] “{TITLE}”, 2024-05-01. https://news.example.org/trams")
    key(browser, "[data-export=md]")
    file = tmp_path / "free-trams-work.md"  # which Chromium first makes empty, to keep the name
    wait_until(browser, lambda: file.exists() and file.stat().st_size)
    assert f"“{OTHER}” [1]" in file.read_text()


def test_a_dropped_file_is_indexed_and_markup_stays_text(browser, url):
    start(browser, url, "Lighthouses")
    settle(browser)
    key(browser, "#current .mark")
    assert SCRIPT_URL in shown(browser, "#passage-origin")[0]
    press(browser, Keys.ESCAPE)
    browser.execute_script(
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[1]], arguments[0]));
        dispatchEvent(new DragEvent("drop", { dataTransfer }))""",
        name := "<img src=x>.txt",
        f"Night ferries carried fewer passengers than the harbour had hoped. {MARKUP} Few go.",
    )
    wait_for(browser, name)
    assert_accessible(browser)
    press(browser, Keys.ESCAPE)
    key(browser, "#draft", "<i>Night</i> ferries", Keys.TAB, Keys.ENTER)
    assert "Night ferries carried fewer" in settle(browser)
    key(browser, "#current .mark")
    assert MARKUP in shown(browser, "#passage-text")[0]
    assert name in shown(browser, "#passage-origin")[0]
    assert not select(browser, "body :is(img, script, i, a[href^=javascript])")


def test_a_toy_planner_is_marked_and_takes_styles(browser, replier):
    with served(replier) as url:
        browser.get(url)
        key(browser, "#system", "Toy")
        # The button would also look for evidence, which takes the stance model.
        browser.execute_cdp_cmd("Network.enable", {})
        browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/api/evidence"]})
        key(browser, "#opinion", OPINION, Keys.TAB, Keys.ENTER)
        wait_for(browser, "A toy model wrote this")
        browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
        assert settle(browser) == replier.reply(OPINION, system="multi-speaker").text
        key(browser, "#styling summary", Keys.ENTER, Keys.TAB, Keys.HOME, Keys.DOWN)
        styled = replier.reply(OPINION, system="multi-speaker", styles={1: "premise"})
        assert settle(browser) == styled.text
        assert shown(browser, "#styles select")[0] == "premise"
