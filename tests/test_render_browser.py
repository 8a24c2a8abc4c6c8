"""The page in a real browser."""

import shutil

import pytest
from viewer_docs import MARKUP, gold, markup_doc, predicted

from spacy_gtee.render import render

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file. Fails the test if the page logs an error or fetches anything."""
    path, page, faults, requests = tmp_path / "page.html", browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def show(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert (faults, requests) == ([], [path.as_uri()])


def cards(page):
    return page.locator(".card:visible header b").all_text_contents()


def verdicts(page):
    return [card.get_attribute("data-verdict") for card in page.locator(".card:visible").all()]


def marked(page, selector):
    return page.locator(f".text {selector}").all_text_contents()


def test_filters(show):
    page = show(render(predicted()))
    assert cards(page) == ["arrested", "attacked", "died", "met"]
    page.fill("#score", "0.6")
    assert cards(page) == ["arrested", "attacked", "met"]
    page.click(".chip:has-text('Conflict:Attack')")
    assert cards(page) == marked(page, "mark:not(.off)") == ["attacked"]
    assert marked(page, ".argument:not(.off)") == ["Police", "Oslo"]
    assert page.text_content("#count") == "1 of 4 events in 1 of 2 documents"
    page.select_option("#status", "unreal")
    assert page.is_visible("#nothing")
    page.click("text=Reset")
    page.wait_for_selector("#count:text-is('4 events in 2 documents')")
    page.select_option("#status", "unreal")
    assert cards(page) == ["died"]
    page.select_option("#status", "")
    page.fill("#search", "person ANN")
    assert cards(page) == ["arrested"]


def test_keyboard_and_mouse(show):
    page = show(render(predicted()))
    for key in "jjjk":
        page.keyboard.press(key)
    assert marked(page, ".chosen") == ["Police", "Oslo", "attacked"]
    page.keyboard.press("Tab")
    assert marked(page, ".chosen") == ["died"]
    page.keyboard.press("Escape")
    assert marked(page, ".chosen") == []
    for trigger in ("arrested", "attacked", "arrested"):
        page.click(".argument:text-is('Oslo')", delay=1)
        assert marked(page, "mark.chosen") == [trigger]
    page.keyboard.type("/marry\n")
    assert cards(page) == marked(page, ".chosen") == ["met"]
    page.fill("#search", "")
    page.focus(".chip:has-text('Life:Die') input")
    page.keyboard.press("Space")
    assert cards(page) == ["died"]


def test_gold_against_predicted(show):
    page = show(render(predicted(), gold()))
    assert verdicts(page) == ["same", "arguments", "spurious", "same", "arguments", "type", "type", "missed"]
    assert page.locator("dt:not(.matched) + dd bdi").all_text_contents() == ["Police", "gunmen"]
    assert "2 of 4 predicted are right, 2 of 4 gold" in page.text_content("#tally")
    page.select_option("#verdict", "missed")
    assert cards(page) == ["married"]
    page.fill("#score", "0.7")
    assert cards(page) == ["attacked", "married"]
    assert "1 of 2 predicted are right, 1 of 4 gold" in page.text_content("#tally")


def test_markup_stays_text(show):
    page = show(render(markup_doc()))
    assert page.text_content(".text") == page.text_content("h2") == page.text_content("dt") == MARKUP
    assert page.title() == "Events" and not page.locator("img").count()


def test_a_notebook_keeps_its_own_styles_and_names(show):
    cell = render(predicted())._repr_html_()
    page = show(f'<meta charset="utf-8"><mark id="score">notebook</mark>{cell}{cell}')
    first, second = page.frames[1:]
    first.fill("#score", "0.85")
    assert (cards(first), len(cards(second))) == (["arrested"], 4)
    assert first.evaluate("innerHeight") < second.evaluate("innerHeight")
    assert page.evaluate("getComputedStyle(score).backgroundColor") == "rgb(255, 255, 0)"
    assert page.evaluate("typeof filter") == "undefined"
