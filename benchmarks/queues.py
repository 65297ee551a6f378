"""What `abeyance run queues` costs as a platform grows.

    python benchmarks/queues.py [--sizes 50/250 200/1000] [--out DIR]

A size is QUEUES/NODES. Each team has a namespace, a ClusterQueue and a LocalQueue, with CPU and GPU quota in one of
four flavors. All are in one cohort and reclaim, which is the worst case: teams that share a cohort borrow in turn.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from cpu import cost

_API = "kueue.x-k8s.io/v1beta2"
_FLAVORS = 4
_GPU = "nvidia.com/gpu"


def platform(queues: int, nodes: int) -> list[dict]:
    def of(kind: str, name: str, api: str = _API, metadata: dict | None = None, **parts: object) -> dict:
        return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **parts}

    objects = [of("ResourceFlavor", f"pool-{n}", spec={"nodeLabels": {"pool": str(n)}}) for n in range(_FLAVORS)]
    for number in range(nodes):
        labels, status = {"pool": str(number % _FLAVORS)}, {"allocatable": {"cpu": "64", _GPU: "8", "pods": "110"}}
        objects.append(of("Node", f"node-{number}", "v1", {"labels": labels}, status=status))
    for number in range(queues):
        team, quotas = f"team-{number}", [{"name": "cpu", "nominalQuota": 64}, {"name": _GPU, "nominalQuota": 8}]
        group = {
            "coveredResources": ["cpu", _GPU],
            "flavors": [{"name": f"pool-{number % _FLAVORS}", "resources": quotas}],
        }
        spec = {
            "cohortName": "all",
            "namespaceSelector": {"matchLabels": {"team": team}},
            "preemption": {"reclaimWithinCohort": "Any"},
            "resourceGroups": [group],
        }
        objects += [
            of("Namespace", team, "v1", {"labels": {"team": team}}),
            of("ClusterQueue", team, spec=spec),
            of("LocalQueue", "jobs", metadata={"namespace": team}, spec={"clusterQueue": team}),
        ]
    return objects


def measure(size: str, folder: Path) -> int:
    queues, nodes = map(int, size.split("/"))
    file, out = folder / f"{queues}-{nodes}.json", folder / f"{queues}-{nodes}"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": platform(queues, nodes)}))
    measured = cost([sys.executable, "-m", "abeyance", "run", "queues", "--queues", str(file), "--out", str(out)])
    print(f"{queues} queues, {nodes} nodes: status {measured.status}; harness {measured.memory / 2**20:,.0f} MiB")
    print(measured, flush=True)
    return measured.status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", default=["50/250", "200/1000"])
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.out or Path(scratch)).mkdir(parents=True, exist_ok=True)
        return max([measure(each, folder) for each in options.sizes])


if __name__ == "__main__":
    sys.exit(main())
