"""A failure's text, labels, and the charts."""

import json

import pytest
from browsing import middle, spills, texts
from invariants.story import quotas

from abeyance.history import Violation

AGAIN = "abeyance run s -k 'test_it  or other' --use kueue.binary=/" + "long/" * 30


@pytest.mark.parametrize("width", [1280, 390])
def test_long_failure_wraps_and_its_command_can_be_copied(show, save, bad, width):
    bad.records.append(Violation(bad.t, "assert", "it holds", f"{'word ' * 80}{'x' * 300}\n" * 20))
    page = show(save({"test_it": bad}, again=AGAIN))
    page.set_viewport_size({"width": width, "height": 800})
    assert spills(page) == []
    box = page.locator(".again").bounding_box()
    assert box["y"] + box["height"] < 800
    page.focus(".explanation")
    page.keyboard.press("End")
    page.wait_for_function("() => document.querySelector('.explanation').scrollTop > 0")
    page.click(".again button")
    page.focus("#search")
    page.keyboard.press("Control+V")
    assert page.input_value("#search") == AGAIN


def test_clusters_words_are_never_offered_as_the_command(show, save, story):
    story.records.append(Violation(0, "assert", "it holds", "it said:\nagain: echo mine"))
    page = show(save({"test_it": story}))
    assert texts(page, ".again") == []
    assert "again: echo mine" in page.inner_text(".explanation")


def test_rows_and_lanes_that_share_a_name_are_told_apart(show, save, story):
    for uid, cluster, namespace in ["1ax", "2ax", "3ay", "4bx"]:
        story.job(uid, queued=False, namespace=namespace)
        change = story.records[-1]
        change.cluster, change.object["metadata"]["name"] = cluster, "job"
    folder = save({"test_a": story, "test_b": story, "test_c": story})
    report = json.loads((folder / "conformance.json").read_text())
    for each, (suite, file) in zip(report["scenarios"], ["sf", "sg", "tf"], strict=True):
        each |= {"id": f"{suite}/{file}.py::test_it", "suite": suite}
    (folder / "conformance.json").write_text(json.dumps(report))
    page = show(folder)
    assert texts(page, "#scenarios .name") == ["it (s, f.py)", "it (s, g.py)", "it (t)"]
    lanes = ["Job job (a, x) #1", "Job job (a, x) #2", "Job job (a, y)", "Job job (b)"]
    assert texts(page, ".lane .label")[1:] == texts(page, ".event .subject")[:4] == lanes


def test_quota_gates_and_priority_bear_on_queueing(show, save, story):
    story.queue(cpu="0")
    story.workload("w")
    story.gated_pod()
    story.edit("q", resourceGroups=quotas("2"))
    story.edit("w", priority=5)
    story.edit("pod", schedulingGates=[])
    story.edit("pod", hostname="other")
    page = show(save({"test_it": story}))
    dots = page.locator(".dot.is-changed:not(.minor)").evaluate_all("all => all.map(it => it.title)")
    assert [each.partition("  ")[2] for each in dots] == [
        "f cpu nominalQuota=2 (was 0)",
        "priority=5 (was 0)",
        "gate kueue.x-k8s.io/admission removed",
    ]
    assert page.locator(".dot.minor").count() == 1
    assert texts(page, ".pool .level") == ["2", "0"]


def test_zoomed_timeline_follows_a_drag_and_a_click_still_chooses(show, save, bad):
    page, dot = show(save({"test_it": bad})), ".lane:has-text('Pod pod') .dot"
    page.keyboard.press("+")
    before, y = middle(page, dot), page.locator(dot).bounding_box()["y"] + 4
    page.mouse.move(before, y)
    page.mouse.down()
    page.mouse.move(before - 100, y, steps=4)
    page.mouse.up()
    assert middle(page, dot) == pytest.approx(before - 100, abs=1)
    assert texts(page, ".detail h4") != ["Pod pod created"]
    page.click(dot)
    assert texts(page, ".detail h4") == ["Pod pod created"]
