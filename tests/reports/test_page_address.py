"""The page's address, and getting about by keyboard."""

from browsing import settled, texts


def test_address_holds_the_event_and_back_returns_to_it(show, save, good, bad):
    page = show(save({"test_bad": bad, "test_good[a&b=c #]": good}))
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    page.wait_for_url("**/*event=1")
    page.reload()
    assert texts(settled(page), ".detail h4") == ["Job job created"]
    page.keyboard.press("ArrowRight")
    page.keyboard.press("j")
    page.reload()
    assert texts(settled(page), "h2") == ["passedtest_good[a&b=c #]"]
    page.go_back()
    page.wait_for_selector("h2 .failed")
    assert texts(settled(page), ".detail h4") == ["Pod pod created"]


def test_back_after_the_first_step_stays_on_the_page(show, save, good, bad):
    page = show(save({"test_bad": bad, "test_good": good}))
    page.keyboard.press("j")
    page.wait_for_selector("h2 .passed")
    page.go_back()
    page.wait_for_selector("h2 .failed")


def test_address_that_matches_nothing_says_so(show, save, good):
    page = show(save({"test_it": good}))
    real = page.get_attribute("#scenarios a", "href")
    for address, lacking, opened in [
        ("#scenario=<b>gone</b>", "scenario <b>gone</b>", 0),
        (f"{real}&event=99", "event 99 in this scenario", 1),
        (f"{real}&run=other", "run other of suites/s/test_f.py::test_it", 0),
        ("#%zz", "scenario %zz", 0),
    ]:
        page.evaluate("address => { location.hash = address }", address)
        page.get_by_text(f"This page has no {lacking}.").wait_for()
        assert page.locator("h2").count() == opened
    page.click("main a")
    assert texts(settled(page), "h2, .unmatched") == ["passedtest_it"]


def test_open_scenario_is_a_few_presses_of_tab_away(show, save, story):
    page = show(save({f"test_{n}": story for n in range(12)}, again="abeyance run s"))
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    assert texts(page, ":focus") == ["Copy"]
    page.focus("#search")
    for key in ("Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert texts(page, ":focus .name") == texts(page, "[aria-current] .name") == ["1"]
    page.keyboard.press("Tab")
    assert texts(page, ":focus") == ["Copy"]
