"""A busy system, and the changes through which every view must follow it."""

from collections.abc import Iterator

from abeyance.scenario.conditions import has_pod, running
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.admin import KueueAdmin
from abeyance.systems.kueue.scenario.conditions import admitted, finished, has_workload, pending, preempted
from abeyance.systems.kueue.scenario.jobs import GPU, job
from abeyance.systems.kueue.scenario.queues import Quota, Quotas, cluster_queue


class Busy:
    """The `busy` fixture: two cohorts, a CPU and a GPU flavor, and a LocalQueue called `team` in three namespaces."""

    def __init__(self, kueue: KueueAdmin) -> None:
        self._kueue, cluster = kueue, kueue.cluster
        cpu, gpu = kueue.flavor("cpu", nodeLabels={"kubernetes.io/os": "linux"}), kueue.flavor("gpu")
        science, trade = kueue.cohort(name="science"), kueue.cohort({gpu: {GPU: 1}}, name="trade")
        plans: dict[str, tuple[Quotas, Handle]] = {
            "physics": ({cpu: {"cpu": "200m"}}, science),
            "biology": ({cpu: {"cpu": Quota("100m", borrow="300m")}}, science),
            "sales": ({cpu: {"cpu": "100m"}, gpu: {GPU: 2}}, trade),
        }
        self.flavors, self.cohorts = [cpu, gpu], [science, trade]
        self.cluster_queues = [
            cluster.create(cluster_queue(quotas, name=name, cohort=cohort, preemption={"reclaimWithinCohort": "Any"}))
            for name, (quotas, cohort) in plans.items()
        ]
        self.local_queues = [
            kueue.local_queue(behind, name="team", namespace=cluster.add_namespace(name))
            for name, behind in zip(plans, self.cluster_queues, strict=True)
        ]

    def changes(self) -> Iterator[str]:
        """Make each change, wait until Kueue has acted on it, and say what it was."""
        kueue, cluster, (cpu, gpu) = self._kueue, self._kueue.cluster, self.flavors
        physics, biology, sales = self.local_queues
        high = kueue.priority(10, "high")

        own = cluster.create(job(biology, name="own", priority=high))
        cluster.eventually(running(own))
        borrower = cluster.create(job(biology, name="borrower", pods=2))
        # Its pod finds no GPU node, which is nothing to the queues.
        trainer = cluster.create(job(sales, name="trainer", gpus=3))
        cluster.eventually(running(borrower, 2) & admitted(trainer) & has_pod(trainer))
        later = cluster.create(job(sales, name="later"))
        urgent = cluster.create(job(sales, name="urgent", priority=high))
        cluster.eventually(has_workload(later) & has_workload(urgent) & (pending(later) | pending(urgent)))
        yield "jobs run, borrow and wait"

        owner = cluster.create(job(physics, name="owner"))
        cluster.eventually(running(owner) & preempted(borrower) & pending(borrower) & ~has_pod(borrower))
        yield "the lender takes its quota back"

        owner.succeed()
        cluster.eventually(finished(owner) & running(borrower, 2))
        yield "a job finishes, and the preempted one runs again"

        later.delete()
        cluster.eventually(~has_workload(later))
        kueue.set_quota(sales, {cpu: {"cpu": "250m"}, gpu: {GPU: 4}})
        cluster.eventually(running(urgent))
        yield "a waiting job is deleted, and a quota raised"
