"""index.html in Chromium."""

import base64
import json

import pytest
from browsing import middle, settled, texts
from invariants.story import Story

from abeyance import paths
from abeyance.history import ClusterInfo, Note

HOSTILE = '</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- $script "&amp;'
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def test_failure_comes_first_with_its_violation_marked(show, save, good, bad):
    page = show(save({"test_a_good": good, "test_b_bad": bad}))
    assert texts(page, "h1") == ["Failed 1 passed, 1 failed"]
    assert texts(page, "#scenarios .name") == ["b bad", "a good"]
    assert "FAILED  suspended-starts-no-pod" in page.inner_text(".explanation")
    assert texts(page, ".lane .label") == ["Scenario", "Job job", "Pod pod"]
    assert page.locator(".dot.blamed.is-created").count() == 2
    pod = middle(page, ".lane:has-text('Pod pod') .dot")
    assert middle(page, ".timeline .rule.failed") == pytest.approx(pod, abs=1)
    page.click(".evidence li:last-child button")
    assert texts(page, ".detail h4") == ["Pod pod created"]


def test_click_on_an_event_shows_what_it_changed(show, save, good):
    page = show(save({"test_good": good}))
    assert texts(page, "#outcome") == ["Passed"]
    assert page.locator(".blamed").count() == 0
    page.click(".lane:has-text('Job job') .dot.is-changed")
    assert texts(page, ".changes tr") == ["metadata.generation1 2", "spec.suspendtrue false"]


def test_runs_that_lack_a_shard_are_not_green(show, save, good):
    page = show(save({"test_good": good}), missing=["shard 2/2 is missing"])
    assert texts(page, "#outcome") == ["Inconclusive"]
    assert texts(page, ".caution") == ["shard 2/2 is missing"]


def test_run_that_was_cut_short_is_not_green(show, save, good):
    folder = save({"test_good": good})
    report = folder / "conformance.json"
    report.write_text(json.dumps(json.loads(report.read_text()) | {"complete": False}))
    assert texts(show(folder), "#outcome") == ["Inconclusive"]


def test_clusters_holds_and_faults_have_their_own_lanes(show, save, good):
    good.header.clusters["worker"] = ClusterInfo()
    good.records.append(Note(good.t, "hold", "hold a write", "main", {"id": "h"}))
    good.t += 1
    good.records.append(Note(good.t, "released", "release a write", "main", {"id": "h"}))
    good.records.append(Note(good.t, "fault", "pause kueue", "worker", {"id": "f", "kind": "pause"}))
    good.t += 3
    good.job("copy", queued=False)
    good.records[-1].cluster = "worker"
    page = show(save({"test_it": good}))
    assert texts(page, ".timeline .heading") == ["cluster main", "cluster worker"]
    assert texts(page, ".span .label") == ["hold a write", "fault pause kueue"]
    hold, fault = (page.locator(f".timeline .band.{each}").bounding_box()["width"] for each in ("hold", "fault"))
    assert fault == pytest.approx(3 * hold, rel=0.02)


def test_faults_of_one_kind_share_a_lane(show, save, good):
    for number in "12":
        good.records.append(Note(good.t, "fault", f"delay write {number}", "main", {"id": number, "kind": "delay"}))
    page = show(save({"test_it": good}))
    assert texts(page, ".span .label") == ["fault delay, 2 times"]
    assert page.locator(".span .bar").count() == 2


def test_queue_view_follows_the_chosen_event(show, save, story):
    story.queue("q", cpu="1", cohortName="all")
    story.queue("idle", cpu="2", cohortName="all")
    story.workload("w", cpu="1500m")
    story.t += 2
    story.reserve("w", cpu="1500m")
    page = show(save({"test_it": story}))
    assert texts(page, ".queues .heading")[0] == "Cohort all"
    assert [each.partition(" at")[0] for each in texts(page, ".amount")] == ["1500m of 3", "0 of 2", "1500m of 1"]
    assert texts(page, ".wait .caption") == ["2.001 s, got quota"]
    page.click(".event:has-text('Workload w') >> nth=0")
    assert texts(page, ".amount b") == ["0", "0", "0"]


def test_filters_and_events_work_by_keyboard(show, save, good, bad):
    page = show(save({"test_bad": bad, "test_one": good, "test_two": good}))
    press = page.keyboard.press
    press("ArrowLeft")
    assert texts(page, ".detail h4") == ["Pod pod created"]
    press("v")
    assert page.inner_text(".detail h4").startswith("suspended-starts-no-pod")
    press("j")
    assert texts(settled(page), "h2") == ["passedtest_one"]
    press("f")
    page.keyboard.type("workload")
    press("Enter")
    assert texts(page, ".timeline .label") == ["Scenario", "Workload wl"]
    press("]")
    assert texts(page, ".detail h4") == ["Workload wl changed"]
    press("/")
    page.keyboard.type("two")
    assert texts(page, "#scenarios .name") == ["two"]
    page.fill("#search", "")
    press("Tab")
    press("Space")
    assert texts(page, "#scenarios .name") == ["bad"]
    page.reload()
    assert texts(settled(page), "h2") == ["passedtest_one"]


def test_names_stay_text(show, save, story):
    story.queue(HOSTILE, cohortName=HOSTILE)
    story.workload("w" + HOSTILE, HOSTILE)
    story.records.append(Note(story.t, "hold", HOSTILE, HOSTILE, {"id": HOSTILE}))
    story.job("j" + HOSTILE, annotations={HOSTILE: HOSTILE})
    story.pod("p\u202e\ud800" + HOSTILE, owner="j" + HOSTILE)
    page = show(save({f"test_x[{HOSTILE}]": story}))
    for place in ("h2", ".explanation", ".timeline", ".queues", ".events", ".detail", "#scenarios"):
        assert HOSTILE in page.text_content(place), place
    for _ in story.records:
        page.keyboard.press("ArrowLeft")
        assert HOSTILE in page.text_content(".detail h4")
    assert "\u202e" not in page.text_content("main")
    assert page.locator("script").count() == 2
    assert page.locator("img").count() == 0


def test_ten_thousand_events_are_all_within_reach_and_few_are_drawn(show, save):
    story = Story()
    story.queue(cpu="2500")
    for number in range(2500):
        story.run(f"w-{number}")
        story.status(f"w-{number}", Finished=True)
        story.delete(f"w-{number}")
        story.t += 0.2
    page = show(save({"test_big": story}))
    assert texts(page, ".count") == ["10003 events"]
    page.keyboard.press("ArrowLeft")
    assert texts(page, ".detail h4") == ["Workload w-2499 deleted"]
    assert texts(page, ".lane.current .label") == ["Workload w-2499"]
    assert page.locator("main *").count() < 1500
    page.fill(".filter", "w-1234")
    assert texts(page, ".count") == ["4 of 10003 events"]
    page.keyboard.press("Enter")
    for _ in range(12):
        page.keyboard.press("+")
    assert page.locator(".lane .dot").count() == 4


def test_screenshot_goes_to_the_scenario_that_its_name_fits_best(show, save, good):
    folder = save({"test_a": good, "test_a_b": good})
    for name in ("test_a-1.png", "test_a_b-1.png"):
        (folder / "histories" / "s" / "test_f" / name).write_bytes(base64.b64decode(PIXEL))
    page = show(folder)
    assert texts(page, "figcaption") == ["test_a-1.png"]
    assert page.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") == 1


def test_damaged_history_costs_only_its_timeline(show, save, good, bad):
    folder = save({"test_bad": bad, "test_good": good})
    (folder / "histories/s/test_f/test_bad.jsonl").write_text("rubbish")
    page = show(folder)
    assert "No timeline: histories/s/test_f/test_bad.jsonl: not an Abeyance history" in page.inner_text("main")
    page.keyboard.press("j")
    assert settled(page).locator(".dot").count() > 0


def test_every_recorded_history_opens(show):
    page = show(paths.FIXTURES / "histories/trustyai")
    assert "suspended evaluation starts no pod (v1.28.0-suspended.jsonl)" in texts(page, "#scenarios .name")
    for _ in (paths.FIXTURES / "histories/trustyai").glob("*.jsonl"):
        marked = settled(page).locator(".timeline .rule.known-defect").count() > 0
        assert marked == (page.inner_text(".verdict") == "known defect")
        assert page.locator(".lane:has-text('LMEvalJob')").count() > 0
        page.keyboard.press("j")


@pytest.mark.parametrize(("status", "word"), [(0, "Passed"), (1, "Failed"), (3, "Inconclusive")])
def test_top_line_is_the_stored_answer_whatever_the_verdicts(show, save, good, bad, status, word):
    folder = save({"test_it": good if status else bad})
    report, answer = folder / "conformance.json", {"status": status, "totals": HOSTILE, "problems": [HOSTILE]}
    report.write_text(json.dumps(json.loads(report.read_text()) | {"answer": answer}))
    assert texts(show(folder), "#outcome, #tally, .caution") == [word, HOSTILE, HOSTILE]
