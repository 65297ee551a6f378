"""A team's own YAML on the real Kueue, and what `--keep-failed` leaves of a scenario that fails."""

import re
from pathlib import Path

import pytest
from running import User

from abeyance.kube import Kube, Ref

pytestmark = pytest.mark.live
PROBES = Path(__file__).with_name("probes")


def test_applied_folder_works_and_a_failure_stays_until_down(tmp_path):
    user = User(tmp_path)
    try:
        ran = user.abeyance("run", "applied.py", "--keep-failed", cwd=PROBES)
        assert [each["verdict"] for each in ran.results.values()] == ["passed", "failed"], ran.output
        assert "  log: kueue: " in ran.output
        kube = Kube(Path(re.search("export KUBECONFIG=(.*)", ran.output)[1]))
        tag = re.search(r"namespace: ([\w-]+)", ran.output)[1]
        assert kube.get(Ref("batch/v1", "Job", "index", f"{tag}-search"))["spec"]["suspend"]
        nodes = kube.list(Ref("v1", "Node"))[0]
        assert {each["metadata"]["name"] for each in nodes} == {f"{tag}-big-1", f"{tag}-cpu-1"}
    finally:
        assert user.abeyance("down").status == 0
    assert user.servers() == []
