"""The scenario that benchmarks/scale.py runs."""

import os
import re
from collections import Counter

from abeyance import GPU, Cluster, Condition, Handle, KueueAdmin, Node, alone, dig, has_status, job, nodes
from abeyance.history import World

JOBS = int(os.environ.get("ABEYANCE_SCALE", 1000))
#: Seconds. A wait ends on its event, so this only has to be ample.
WITHIN = 60 + JOBS / 2
_RESOURCES = {"pods": "Pod", "jobs": "Job", "workloads": "Workload"}
_RECEIVED = re.compile(r'^apiserver_storage_events_received_total\{.*resource="(\w+)[^"]*".*\} (\S+)$', re.MULTILINE)


@alone
@nodes(Node(name="gpu", count=JOBS // 5 or 1, resources={GPU: "8"}))
def test_many_jobs_wait_and_then_run(cluster: Cluster, kueue: KueueAdmin) -> None:
    """Jobs of one GPU wait in a held queue, are all admitted and run, and every change that etcd made is recorded."""
    queue = kueue.queue(cpu=JOBS, gpus=JOBS, stopPolicy="Hold", active=False).cluster_queue
    local = kueue.local_queue(queue)
    before = stored(cluster)
    jobs = [cluster.create(job(local, gpus=1)) for _ in range(JOBS)]
    cluster.eventually(has_status(queue, pendingWorkloads=JOBS), within=WITHIN)

    queue.patch({"spec": {"stopPolicy": "None"}})
    cluster.eventually(has_status(queue, admittedWorkloads=JOBS), within=WITHIN)
    cluster.eventually(all_ready(jobs), within=WITHIN)

    made = stored(cluster) - before
    # A fence that writes would be counted too.
    cluster.session.recorder.fence(cluster.name, _RESOURCES.values(), quietly=True)
    recorded = Counter(each.kind for each in cluster.changes() if each.kind in made)
    # The API server watches etcd once for each version that it serves.
    recorded["Workload"] *= len(cluster.kube.request("GET", "/apis/kueue.x-k8s.io")["versions"])
    assert len(made) == len(_RESOURCES)
    assert recorded == made


def stored(cluster: Cluster) -> Counter[str]:
    """How many changes of each kind the API server has had from etcd."""
    counts = _RECEIVED.findall(cluster.kube.text("/metrics"))
    return Counter({_RESOURCES[name]: int(float(count)) for name, count in counts if name in _RESOURCES})


def all_ready(jobs: list[Handle]) -> Condition:
    """Each job has had its pod ready. A condition is asked after every change, so it goes on from where it stopped."""
    waiting = list(reversed(jobs))

    def holds(world: World) -> bool:
        while waiting and dig(waiting[-1].within(world), "status", "ready"):
            waiting.pop()
        return not waiting

    return Condition(f"all {len(jobs)} jobs have a ready pod", (jobs[0],), frozenset(["Job"]), holds)
