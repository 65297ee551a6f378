"""Obligations on the timeline."""

import pytest
from browsing import middle, texts
from invariants.test_modelled import Setup


def test_broken_and_open_obligations_run_from_their_cause(show, save):
    story = Setup()
    story.header.options["at_rest"] = True
    story.queue(cpu="3")
    story.workload("prompt")
    story.reserve("prompt")
    story.t += 1
    story.workload("late")
    story.wait(60)
    story.t += 10
    story.reserve("late")
    story.job("unseen")
    story.t += 10
    page = show(save({"test_it": story}))
    assert texts(page, ".obligation .label") == ["broken Workload late", "open Job unseen"]
    bar, lane = page.locator(".obligation .bar.failed").bounding_box(), ".lane:has-text('Workload late') .dot"
    ends = [middle(page, f"{lane}.is-{each}") for each in ("created", "changed")]
    assert [bar["x"], bar["x"] + bar["width"]] == pytest.approx(ends, abs=1)
    page.click(".obligation .bar.inconclusive")
    assert texts(page, ".detail h4") == ["Job unseen created"]
    page.click(".obligation .bar.failed")
    assert page.locator(".detail h4.failed").count() == 1
