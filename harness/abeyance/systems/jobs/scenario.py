"""Submitting jobs of one kind, and what they contend with."""

from fractions import Fraction
from itertools import count
from typing import Any

from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Journey, Witness
from abeyance.scenario.handle import Handle
from abeyance.systems.jobs.parties import Party
from abeyance.systems.jobs.submitting import manifests, support
from abeyance.systems.jobs.work import Work
from abeyance.systems.kueue.scenario.admin import KueueAdmin, Queue
from abeyance.systems.kueue.scenario.jobs import job
from abeyance.systems.kueue.scenario.queues import Quotas, cluster_queue, kueue_object, resource_groups

#: CPUs enough for any kind's job.
AMPLE = Fraction(64)


class Submitter:
    """The `kind` fixture. Only the CPU is ever scarce in its queues."""

    def __init__(self, party: Party, kueue: KueueAdmin) -> None:
        self._kind, self._kueue, self._cluster = party.kind, kueue, kueue.cluster
        self._numbers = count(1)
        self.operators = [self._cluster.operator(name) for name in party.operators]
        #: Whether a job is its own pod, so that stopping it ends it.
        self.is_a_pod = party.name == "Pod"

    def queue(self, cpu: Fraction | int = AMPLE, *, flavor: Handle | None = None, **spec: Any) -> Queue:
        return self._kueue.queue(quotas(flavor or self._kueue.default_flavor, cpu), **spec)

    def set_quota(self, queue: Queue, cpu: Fraction | int = AMPLE) -> None:
        self._kueue.set_quota(queue, quotas(self._kueue.default_flavor, cpu))

    def submit(self, queue: Handle, name: str = "work") -> Work:
        """Nothing else may be sent to this LocalQueue."""
        *supporting, own = manifests(self._kind, queue, f"{name}-{next(self._numbers)}")
        support(self._cluster, own, supporting)
        return Work(self._cluster.create(own), queue)

    def filling(self, **spec: Any) -> tuple[Work, Queue]:
        """A job that runs, and its queue, which has no CPU to spare."""
        queue = self.queue(**spec)
        work = self.submit(queue)
        self._cluster.eventually(work.runs_whole())
        self.set_quota(queue, sum(work.needs(), Fraction()))
        return work, queue

    def rival(self, work: Work, queue: Queue, **options: Any) -> Handle:
        """A batch Job in the same ClusterQueue, which asks for all the CPU that `work` has."""
        cpu = _millis(sum(work.needs(), Fraction()))
        return self._cluster.create(job(self._kueue.local_queue(queue.cluster_queue), name="rival", cpu=cpu, **options))

    def sentinel(self) -> Witness:
        """Another job of the kind waits, gets quota and starts: both Kueue and its operator have had their chance."""

        def journey(cluster: Cluster) -> Journey:
            flavor = cluster.create(kueue_object("ResourceFlavor"))
            queue = cluster.create(cluster_queue(quotas(flavor, 0)))
            traveller = self.submit(cluster.create(kueue_object("LocalQueue", clusterQueue=queue)), "sentinel")
            yield traveller.waits()
            queue.patch({"spec": {"resourceGroups": resource_groups(quotas(flavor, AMPLE))}})
            yield traveller.has_free_pod()

        return Witness(f"a sentinel {self._kind.kind} has waited, been admitted and started", journey)


def quotas(flavor: Handle, cpu: Fraction | int) -> Quotas:
    """An operator may add containers of its own, which ask for memory."""
    return {flavor: {"cpu": _millis(cpu), "memory": "1Ti"}}


def _millis(cpu: Fraction | int) -> str:
    return f"{int(cpu * 1000)}m"
