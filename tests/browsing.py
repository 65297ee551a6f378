"""Reading a run's page in Chromium."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from abeyance.systems.views.scenario.browser import FLAGS

    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("there is no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page, offline. Any error, dialog or request fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 1200})
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request))

    def visit_(path):
        page.goto(path.as_uri())
        return settled(page)

    yield visit_
    context.close()
    assert trouble == []


def settled(page):
    page.wait_for_selector(".history[aria-busy=false]", state="attached")
    return page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2


def spills(page):
    """The parts that would have to be scrolled sideways."""
    parts = page.locator("html, main, #runs, .explanation, .again")
    return parts.evaluate_all("all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.tagName)")
