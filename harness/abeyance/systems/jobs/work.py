"""A job of any kind, seen only through its Workloads and its pods."""

from collections.abc import Callable
from fractions import Fraction

from abeyance.history import Change, Obj, World, condition, dig, is_true
from abeyance.judge.quantity import parse_quantity
from abeyance.judge.requests import pod_requests
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import matches
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.kinds import workload as workloads
from abeyance.systems.kueue.kinds.plain_pod import PlainPod

_KINDS = frozenset(["Workload", "Pod"])


class Work(Handle):
    """It is alone in its LocalQueue, so the Workloads there are its own, whichever object owns them."""

    def __init__(self, job: Handle, queue: Handle) -> None:
        super().__init__(job.cluster, job.first.object)
        self.queue = queue
        self.workload_per_pod = self.kind == "Pod" or self.job_kind.workload_per_pod
        self._count = self.job_kind.workload_count(self.first.object)

    def workloads(self) -> list[Handle]:
        """Those that it has now."""
        return [Handle(self.cluster, each) for each in self._workloads(self.cluster.now(["Workload"]))]

    def needs(self) -> list[Fraction]:
        """The CPUs that each of its Workloads asks for."""
        return [
            sum((it.get("count", 1) * _cpu(it["template"]) for it in each.first.object["spec"]["podSets"]), Fraction())
            for each in self.workloads()
        ]

    def size(self) -> int:
        """How many pods its Workloads are for."""
        return self._size(self.cluster.now(["Workload"]))

    def waits(self) -> Condition:
        def refused(obj: Obj) -> bool:
            found = condition(obj, "QuotaReserved")
            return matches(found, False, None) and "quota" in dig(found, "message", default="")

        return self._that("waits for quota", lambda world: self._all(world, refused))

    def is_admitted(self) -> Condition:
        return self._that("is admitted", lambda world: self._all(world, workloads.admitted))

    def runs_whole(self) -> Condition:
        def holds(world: World) -> bool:
            return self._all(world, workloads.admitted) and len(self.running_pods(world)) == self._size(world) > 0

        return self._that("is admitted and runs all its pods", holds)

    def holds_quota(self) -> Condition:
        return self._that("holds quota", lambda world: any(map(workloads.reserved, self._workloads(world))))

    def has_workload(self) -> Condition:
        return self._that("has a Workload", lambda world: bool(self._in_queue(world)))

    def has_finished_workload(self) -> Condition:
        return self._that("has a finished Workload", lambda world: any(map(workloads.finished, self._in_queue(world))))

    def is_preempted(self) -> Condition:
        return self._that("is preempted", lambda world: any(is_true(it, "Preempted") for it in self._in_queue(world)))

    def has_free_pod(self, text: str = "", test: Callable[[Obj], object] = lambda _: True) -> Condition:
        """One that has not ended, and that Kueue does not gate."""
        return self._that(
            f"has an ungated pod {text}".strip(), lambda world: any(test(it.object) for it in self._free_pods(world))
        )

    def stays_as_it_is(self) -> Condition:
        """The very Workloads that it has now are admitted, and the very pods run."""

        def uids(world: World) -> set[str]:
            admitted = {each["metadata"]["uid"] for each in self._workloads(world) if workloads.admitted(each)}
            return admitted | {each.uid for each in self.running_pods(world)}

        before = uids(self.cluster.now(_KINDS))
        return self._that("keeps its admission and its pods", lambda world: uids(world) == before)

    def is_charged_for_its_pods(self, cluster_queue: Handle) -> Condition:
        """The oracle is every pod in its namespace but a sentinel's, so one that its kind overlooks counts too."""

        def holds(world: World) -> bool:
            pods = [each.object for each in world.all(self.cluster.name, "Pod") if each.namespace == self.namespace]
            asked = sum(_cpu(each) for each in pods if not each["metadata"]["name"].startswith("sentinel-"))
            usage = [workloads.usage(each) for each in self._workloads(world)]
            charged = sum(amount for each in usage for (_, name), amount in each.items() if name == "cpu")
            flavors = dig(cluster_queue.within(world), "status", "flavorsUsage", default=())
            shown = sum(parse_quantity(it["total"]) for f in flavors for it in f["resources"] if it["name"] == "cpu")
            return 0 < asked == charged == shown

        text = f"{self} and {cluster_queue} are charged just the CPU that the pods ask for"
        return Condition(text, (self, cluster_queue), _KINDS | {"ClusterQueue"}, holds)

    def _that(self, text: str, holds: Callable[[World], bool]) -> Condition:
        return Condition(f"{self} {text}", (self,), _KINDS, holds)

    def _all(self, world: World, test: Callable[[Obj], bool]) -> bool:
        found = self._workloads(world)
        return len(found) == self._count and all(map(test, found))

    def _size(self, world: World) -> int:
        return sum(it.get("count", 1) for each in self._workloads(world) for it in each["spec"]["podSets"])

    def _in_queue(self, world: World) -> list[Obj]:
        near = (each.object for each in world.all(self.cluster.name, "Workload") if each.namespace == self.namespace)
        return [each for each in near if dig(each, "spec", "queueName") == self.queue.name]

    def _workloads(self, world: World) -> list[Obj]:
        return [each for each in self._in_queue(world) if not workloads.finished(each)]

    def _free_pods(self, world: World) -> list[Change]:
        plain = PlainPod()
        pods = self.job_kind.pods(self.first, world)
        return [each for each in pods if not plain.suspended(each.object) and not plain.result(each.object)]


def _cpu(pod: Obj) -> Fraction:
    return pod_requests(pod["spec"]).get("cpu", Fraction())
