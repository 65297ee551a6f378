"""How many statements of Kueue's manager were reached, by area.

    python benchmarks/reach.py FOLDER [--files N]

FOLDER holds, at any depth, the counters that a Kueue compiled with Go's `-cover` wrote while it was under test: give it
to the runs with `--use kueue.binary=FILE`. Generated code is left out.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

#: The first pattern that matches a file's path names its area.
AREAS = {
    "MultiKueue": r"multikueue|workloaddispatcher",
    "Topology-aware scheduling": r"/tas[/_.]|/topology",
    "The scheduler and preemption": r"pkg/scheduler/",
    "The caches and queues": r"pkg/cache/",
    "The core controllers": r"pkg/controller/core/",
    "The job framework, Job and Pod": r"pkg/controller/(jobframework|jobs/job|jobs/pod)/",
    "Deployment, StatefulSet and LeaderWorkerSet": r"jobs/(deployment|statefulset|leaderworkerset)/",
    "RayJob and RayCluster": r"jobs/(ray|rayjob|raycluster)/",
    "JobSet, TrainJob and AppWrapper": r"jobs/(jobset|trainjob|appwrapper)/",
    "Kubeflow's jobs": r"jobs/(kubeflow|mpijob)/",
    "RayService and SparkApplication": r"jobs/(rayservice|sparkapplication)/",
    "ProvisioningRequest": r"admissionchecks/provisioning/",
    "Elastic jobs": r"workloadslicing|elasticjobs",
    "Dynamic resource allocation": r"pkg/dra/",
    "Webhooks and API conversion": r"pkg/webhooks/|^apis/",
    "Metrics and visibility": r"pkg/(metrics|visibility)/",
    "Start-up and configuration": r"^cmd/|pkg/(config|features)/",
    "The rest": "",
}
_BLOCK = re.compile(r"^sigs\.k8s\.io/kueue/(\S+\.go):\S+ (\d+) (\d+)$", re.MULTILINE)
_GENERATED = re.compile(r"zz_generated|^client-go/")


def statements(folder: Path) -> tuple[Counter[str], Counter[str]]:
    """For each file, how many statements were reached, and how many it has."""
    places = sorted({str(each.parent) for each in folder.rglob("covcounters.*")})
    if not places:
        raise SystemExit(f"{folder}: no counters of Go's coverage are there")
    reached, total = Counter[str](), Counter[str]()
    with tempfile.NamedTemporaryFile("r") as merged:
        subprocess.run(["go", "tool", "covdata", "textfmt", f"-i={','.join(places)}", f"-o={merged.name}"], check=True)
        for file, size, runs in _BLOCK.findall(merged.read()):
            if not _GENERATED.search(file):
                total[file] += int(size)
                reached[file] += int(size) * (runs != "0")
    return reached, total


def area(file: str) -> str:
    return next(name for name, pattern in AREAS.items() if re.search(pattern, file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=0, metavar="N", help="list the files with most left unreached")
    given = parser.parse_args()
    reached, total = statements(given.folder)
    print("| Area | Statements | Reached |\n|---|---|---|")
    for name in (*AREAS, "All"):
        files = [each for each in total if name in (area(each), "All")]
        if size := sum(total[each] for each in files):
            print(f"| {name} | {size:,} | {sum(reached[each] for each in files) / size:.0%} |")
    for file, left in (total - reached).most_common(given.files):
        print(f"{left} of {total[file]} unreached: {file}")


if __name__ == "__main__":
    main()
