"""An upgrade replaces the running program, and the record stays whole although the CRDs change."""

from pathlib import Path

import pytest
from running import User

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    user, probes = User(tmp_path_factory.mktemp("upgrade")), Path(__file__).with_name("probes")
    return user.abeyance("run", "upgraded.py", "-n0", "--upgrade-from", "kueue=v0.17.0", cwd=probes)


def test_page_names_both_releases(ran, visit):
    assert "kueue v0.17.0 to v0.17.8" in visit(ran.out / "index.html").inner_text("#runs")


def test_upgrade_brings_the_later_release(ran):
    assert ran.status == 0, ran.output
    assert "Tested: `kueue v0.17.0 to v0.17.8," in (ran.out / "summary.md").read_text()
