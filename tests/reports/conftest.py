import shutil

import pytest
from invariants.story import Story

from abeyance.history import End, Header, History, write
from abeyance.reporting import Result
from abeyance.reporting.conformance import write_conformance
from abeyance.reporting.output import history_path
from abeyance.systems.views.scenario.browser import FLAGS


@pytest.fixture
def story():
    return Story()


@pytest.fixture
def save(tmp_path):
    """Writes stories, by the names of their scenarios, as a run's folder."""

    def save_(stories, name="run"):
        folder, results = tmp_path / name, []
        for scenario, story in stories.items():
            header = Header(f"suites/s/test_f.py::{scenario}", story.header.clusters)
            place = history_path(header.scenario)
            write(History(header, [*story.records, End(story.t)]), folder / place)
            results.append(Result.of(story.judge(), header, suite="s", profile="core", history=place))
        write_conformance(folder / "conformance.json", results, totals={}, command="abeyance run s", backend="local")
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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("there is no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)
