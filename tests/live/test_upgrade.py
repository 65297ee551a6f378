"""An upgrade replaces the running program, and the record stays whole although the CRDs change."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.live


def test_upgrade_brings_the_later_release(user):
    probes = Path(__file__).with_name("probes")
    ran = user.abeyance("run", "upgraded.py", "-n0", "--upgrade-from", "kueue=v0.17.0", cwd=probes)
    assert ran.status == 0, ran.output
    assert "Tested: `kueue v0.17.0 to v0.17.8," in (ran.out / "summary.md").read_text()
