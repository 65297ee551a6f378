"""Reading Kueue's Workloads (v1beta2)."""

from abeyance.history import Change, Obj, World, dig, is_true


def workloads_of(job: Change, world: World) -> list[Change]:
    """The live Workloads that name `job` among their owners."""
    return world.owned_by(job.cluster, job.uid, "Workload")


def reserved(workload: Obj | None) -> bool:
    return is_true(workload, "QuotaReserved")


def admitted(workload: Obj | None) -> bool:
    return is_true(workload, "Admitted")


def evicted(workload: Obj | None) -> bool:
    return is_true(workload, "Evicted")


def finished(workload: Obj | None) -> bool:
    return is_true(workload, "Finished")


def active(workload: Obj) -> bool:
    return bool(dig(workload, "spec", "active", default=True))


def priority(workload: Obj) -> int:
    return int(dig(workload, "spec", "priority", default=0))


def reserving_queue(workload: Obj | None) -> str:
    """The ClusterQueue that its admission names, or the empty string."""
    return str(dig(workload, "status", "admission", "clusterQueue", default=""))
