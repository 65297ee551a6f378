"""Conditions on a job that MultiKueue dispatches, and on its copies."""

from collections.abc import Callable

from abeyance.history import Obj, World, dig
from abeyance.judge.job_kind import job_kinds
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import has_condition, satisfies
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.kinds import workload as workloads
from abeyance.systems.kueue.scenario.admin import KueueAdmin
from abeyance.systems.kueue.scenario.conditions import has_workload
from abeyance.systems.multikueue.kinds import chosen_worker, is_copy, status_of
from abeyance.systems.multikueue.scenario.worker import Worker


def mirrors(job: Handle, copy: Handle) -> Condition:
    """The manager's job has the very status that its copy was last seen with."""

    def same(obj: Obj) -> bool:
        latest = [each for each in copy.cluster.changes() if each.uid == copy.uid][-1]
        return status_of(obj) == status_of(latest.object)

    return satisfies(job, f"has the status of its copy on {copy.cluster.name}", same)


def assigned(job: Handle, worker: Worker | None = None) -> Condition:
    """The manager has admitted it and named its worker; optionally, this one."""

    def test(obj: Obj) -> bool:
        name = chosen_worker(obj)
        return (
            workloads.admitted(obj) and not workloads.evicted(obj) and (name == worker.alias if worker else name != "")
        )

    return has_workload(job, f"that is assigned to {worker.name if worker else 'a worker'}", test)


def sent_back(job: Handle) -> Condition:
    """One of its admission checks asks for a retry."""

    def test(obj: Obj) -> bool:
        return any(each["state"] == "Retry" for each in dig(obj, "status", "admissionChecks", default=()))

    return has_workload(job, "whose check says Retry", test)


def connected(worker: Worker) -> Condition:
    """The manager calls the worker active."""
    return has_condition(worker.member, "Active")


def disconnected(worker: Worker) -> Condition:
    """The manager calls the worker inactive."""
    return has_condition(worker.member, "Active", False)


def offered(job: Handle, worker: Worker, text: str = "", test: Callable[[Obj], object] = lambda _: True) -> Condition:
    """The worker has a copy of the job's Workload; with `test`, one that passes it."""
    name, cluster = job.workload().name, worker.cluster

    def holds(world: World) -> bool:
        copy = world.get(cluster.name, "Workload", name, job.namespace)
        return copy is not None and is_copy(copy.object) and bool(test(copy.object))

    text = f"{worker.name} has a copy of the Workload of {job} {text}".strip()
    return Condition(text, (worker.kueue.default_flavor, job), frozenset(["Workload"]), holds)


def runs_pods(kueue: KueueAdmin, count: int) -> Condition:
    """Just this many pods in the scenario's namespace on that cluster say that they run."""

    def holds(world: World) -> bool:
        return sum(dig(each, "status", "phase") == "Running" for each in _own(kueue, world, "Pod")) == count

    text = f"{count} pod(s) on {kueue.cluster.name} are Running"
    return Condition(text, (kueue.default_flavor,), frozenset(["Pod"]), holds)


def is_idle(kueue: KueueAdmin) -> Condition:
    """The scenario's namespace on that cluster has no Workload, and no job of any kind."""
    kinds = frozenset(["Workload", *job_kinds()]) & kueue.cluster.session.recorder.kinds
    text = f"{kueue.cluster.name} has no Workload, job or pod"
    return Condition(
        text, (kueue.default_flavor,), kinds, lambda world: not any(_own(kueue, world, it) for it in kinds)
    )


def _own(kueue: KueueAdmin, world: World, kind: str) -> list[Obj]:
    cluster = kueue.cluster
    return [each.object for each in world.all(cluster.name, kind) if each.namespace == cluster.namespace]
