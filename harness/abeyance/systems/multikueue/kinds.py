"""Reading what MultiKueue writes on jobs and Workloads."""

from abeyance.history import Obj, dig

#: The controller of its admission checks, and the `managedBy` of the jobs that it takes over.
CONTROLLER = "kueue.x-k8s.io/multikueue"
#: On everything that a manager creates on a worker.
ORIGIN_LABEL = "kueue.x-k8s.io/multikueue-origin"


def delegated(job: Obj) -> bool:
    """Whether a manager's job is left to MultiKueue."""
    return CONTROLLER in (dig(job, "spec", "managedBy"), dig(job, "spec", "runPolicy", "managedBy"))


def is_copy(obj: Obj) -> bool:
    """Whether a manager made this job or Workload."""
    return ORIGIN_LABEL in dig(obj, "metadata", "labels", default={})


def chosen_worker(workload: Obj | None) -> str:
    """The MultiKueueCluster that a manager's Workload runs on, or the empty string."""
    return str(dig(workload, "status", "clusterName", default=""))


def status_of(job: Obj) -> Obj:
    """Its status, to compare with a copy's. A manager patches in differences, so a zero may be there or absent."""
    return _without_zeros(dig(job, "status", default={}))


def _without_zeros(fields: Obj) -> Obj:
    """Those of quantities too, which are text."""
    inner = {key: _without_zeros(value) if isinstance(value, dict) else value for key, value in fields.items()}
    return {key: value for key, value in inner.items() if value and value != "0"}
