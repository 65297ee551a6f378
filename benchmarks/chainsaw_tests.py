"""Ten scenarios of the `kueue` suite as Chainsaw tests, for benchmarks/peer.py.

They use no sleep and no script. A "never" awaits the same decision of Kueue's as ours does, and then looks once.
"""

from collections.abc import Callable

from abeyance import GPU, cluster_queue, job, kueue_object
from abeyance.backends import SCENARIO_LABEL
from abeyance.history import Obj
from abeyance.scenario.handle import EXIT
from abeyance.systems.kueue.install.component import API

_PODS = "x_k8s_list($client, 'v1', 'Pod', $namespace).items"


class Script:
    """One test's operations. `tag` is its namespace, and begins the names of its cluster-wide objects."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.operations: list[Obj] = []

    def document(self) -> Obj:
        spec = {"namespace": self.tag, "steps": [{"try": self.operations}]}
        return {
            "apiVersion": "chainsaw.kyverno.io/v1alpha1",
            "kind": "Test",
            "metadata": {"name": self.tag},
            "spec": spec,
        }

    def do(self, verb: str, resource: Obj) -> None:
        self.operations.append({verb: {"resource": resource}})

    def create(self, obj: Obj) -> str:
        metadata = obj["metadata"]
        metadata["labels"] = metadata.get("labels", {}) | {SCENARIO_LABEL: self.tag}
        self.do("create", obj)
        return str(metadata["name"])

    def flavor(self, name: str = "default") -> str:
        return self.create(kueue_object("ResourceFlavor", f"{self.tag}-{name}"))

    def queue(self, quotas: Obj, name: str = "queue", **spec: object) -> str:
        behind = self.create(cluster_queue(quotas, name=f"{self.tag}-{name}", **spec))
        return self.create(kueue_object("LocalQueue", name, clusterQueue=behind))

    def urgent(self) -> Obj:
        metadata = {"name": f"{self.tag}-urgent"}
        name = self.create({"apiVersion": API, "kind": "WorkloadPriorityClass", "metadata": metadata, "value": 100})
        return {"kueue.x-k8s.io/priority-class": name}

    def run(self, obj: Obj) -> str:
        self.running(name := self.create(obj))
        return name

    def running(self, name: str) -> None:
        self.do("assert", _pod(name) | {"status": {"phase": "Running"}})

    def no_pod(self, name: str) -> None:
        self.do("error", _pod(name))

    def look(self) -> None:
        """Fail if there is a pod at this moment. `error` would wait for it to go, and pass."""
        pods = {"name": "pods", "value": f"(length({_PODS}))"}
        self.operations.append({"assert": {"bindings": [pods], "resource": {"($pods)": 0}, "timeout": "2s"}})

    def decided(self, name: str, type_: str, status: bool = True) -> None:
        self.do("assert", _workload(name) | {"status": _has(type_, status)})

    def declined(self, obj: Obj) -> str:
        self.decided(name := self.create(obj), "QuotaReserved", False)
        self.no_pod(name)
        return name

    def end(self, name: str, code: int) -> None:
        which = f"""({_PODS}[?metadata.labels."job-name" == '{name}'] | [0].metadata.name)"""
        metadata = {"name": which, "annotations": {EXIT: str(code)}}
        self.do("patch", {"apiVersion": "v1", "kind": "Pod", "metadata": metadata})


def job_named(name: str) -> Obj:
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}}


def _pod(name: str) -> Obj:
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"job-name": name}}}


def _workload(name: str) -> Obj:
    return {"apiVersion": API, "kind": "Workload", "metadata": {"ownerReferences": [{"name": name}]}}


def _has(type_: str, status: bool = True) -> Obj:
    return {f"(conditions[?type == '{type_}'].status)": [str(status)]}


def _one_job_queue(it: Script, **spec: object) -> str:
    return it.queue({it.flavor(): {"cpu": "100m"}}, **spec)


def job_without_quota_starts_no_pod(it: Script) -> None:
    flavor = it.flavor()
    work = it.declined(job(it.queue({flavor: {"cpu": 0}}), name="work"))
    it.do("patch", cluster_queue({flavor: {"cpu": "100m"}}, name=f"{it.tag}-queue"))
    it.running(work)


def finished_job_makes_way_for_the_next(it: Script) -> None:
    queue = _one_job_queue(it)
    first, second = it.run(job(queue, name="first")), it.declined(job(queue, name="second"))
    it.end(first, 0)
    it.running(second)


def nothing_is_preempted_by_default(it: Script) -> None:
    queue = _one_job_queue(it)
    low = it.run(job(queue, name="low"))
    it.declined(job(queue, name="high", labels=it.urgent()))
    it.do("error", _workload(low) | {"status": _has("Evicted")})


def queue_borrows_what_its_cohort_leaves_unused(it: Script) -> None:
    cohort, quotas = it.create(kueue_object("Cohort", it.tag)), {it.flavor(): {"cpu": "100m"}}
    it.queue(quotas, "lender", cohort=cohort)
    queue = it.queue(quotas, cohort=cohort)
    it.run(job(queue, name="borrower", pods=2))
    it.declined(job(queue, name="extra"))


def resource_that_the_queue_lacks_is_not_granted(it: Script) -> None:
    it.declined(job(_one_job_queue(it), name="work", resources={"limits": {GPU: "1"}}))


def job_that_fits_runs_to_completion(it: Script) -> None:
    it.end(work := it.run(job(_one_job_queue(it), name="work")), 0)
    it.do("assert", job_named(work) | {"status": _has("Complete")})
    it.decided(work, "Finished")


def failed_job_returns_its_quota(it: Script) -> None:
    queue = _one_job_queue(it)
    first, second = it.run(job(queue, name="first")), it.create(job(queue, name="second"))
    it.end(first, 1)
    it.decided(first, "Finished")
    it.running(second)


def deleted_job_returns_its_quota(it: Script) -> None:
    queue = _one_job_queue(it)
    first, second = it.run(job(queue, name="first")), it.create(job(queue, name="second"))
    it.decided(second, "QuotaReserved", False)
    it.operations.append({"delete": {"ref": {"apiVersion": "batch/v1", "kind": "Job", "name": first}}})
    it.do("error", _workload(first))
    it.running(second)


def flavors_fill_in_their_listed_order(it: Script) -> None:
    flavors = it.flavor("spot"), it.flavor("reserved")
    queue = it.queue({each: {"cpu": "100m"} for each in flavors})
    for name, flavor in zip(("first", "second"), flavors, strict=True):
        admission = {"podSetAssignments": [{"flavors": {"cpu": flavor}}]}
        it.do("assert", _workload(it.create(job(queue, name=name))) | {"status": {"admission": admission}})


def preempted_job_stops_and_later_resumes(it: Script) -> None:
    queue = _one_job_queue(it, preemption={"withinClusterQueue": "LowerPriority"})
    low, high = it.run(job(queue, name="low")), it.create(job(queue, name="high", labels=it.urgent()))
    it.decided(low, "Preempted")
    it.running(high)
    it.no_pod(low)
    it.end(high, 0)
    it.running(low)


#: Each has the name of our scenario. The first five have a "never".
TEN: list[Callable[[Script], None]] = [
    job_without_quota_starts_no_pod,
    finished_job_makes_way_for_the_next,
    nothing_is_preempted_by_default,
    queue_borrows_what_its_cohort_leaves_unused,
    resource_that_the_queue_lacks_is_not_granted,
    job_that_fits_runs_to_completion,
    failed_job_returns_its_quota,
    deleted_job_returns_its_quota,
    flavors_fill_in_their_listed_order,
    preempted_job_stops_and_later_resumes,
]
