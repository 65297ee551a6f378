import pytest
from invariants.story import Story

from abeyance.history import End, Header, History, write
from abeyance.reporting import Result
from abeyance.reporting.conformance import write_conformance
from abeyance.reporting.output import history_path
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import find_runs


@pytest.fixture
def story():
    return Story()


@pytest.fixture
def save(tmp_path):
    """Writes stories, by the names of their scenarios, as a run's folder."""

    def save_(stories, name="run", again="", **stored):
        folder, results = tmp_path / name, []
        for scenario, story in stories.items():
            header = Header(
                f"suites/s/test_f.py::{scenario}", story.header.clusters, options=story.header.options, again=again
            )
            place = history_path(header.scenario)
            write(History(header, [*story.records, End(story.t)]), folder / place)
            results.append(Result.of(story.judge(), header, suite="s", profile="core", history=place))
        stored = {"totals": {}, "command": "abeyance run s", "backend": "local"} | stored
        write_conformance(folder / "conformance.json", results, **stored)
        return folder

    return save_


@pytest.fixture
def good():
    story = Story()
    story.start()
    story.pod()
    return story


@pytest.fixture
def bad():
    """A suspended Job starts a pod."""
    story = Story()
    story.job()
    story.t += 1
    story.pod()
    story.t += 1
    return story


@pytest.fixture
def show(visit, tmp_path):
    """Opens the page of some folders."""
    return lambda *folders, missing=(): visit(write_page(find_runs(folders), tmp_path, missing))
