"""Which releases and which violations the known defects cover."""

import pytest
from invariants.story import Story

from abeyance.judge.defects import defect_anywhere, known_defects
from abeyance.judge.versions import within


@pytest.mark.parametrize(
    ("defect", "has", "lacks"),
    [
        ("kueue-12963", "v0.17.6 v0.18.0 v0.18.2", "v0.17.7 v0.18.3 v0.19.0"),
        ("kueue-13676", "v0.17.8 v0.18.4 v0.19.0", "v0.18.5 v0.19.1"),
    ],
)
def test_defect_has_a_range_on_each_branch(defect, has, lacks):
    (versions,) = {each.versions for each in known_defects() if each.id == defect}
    assert [each for each in f"{has} {lacks}".split() if within(each, versions)] == has.split()


@pytest.mark.parametrize("waits", [True, False])
def test_lost_finish_is_known_only_of_a_workload_that_waits(waits):
    story = Story("v0.18.6")
    story.queue()
    (story.workload if waits else story.run)("wl")
    story.status("wl", Finished=True)
    story.status("wl", Finished=False)
    (violation,) = [each for each in story.judge().violations if each.check == "finished-stays-finished"]
    assert bool(defect_anywhere(violation, story.header)) == waits
