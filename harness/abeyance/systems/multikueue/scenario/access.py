"""The least that a manager must be allowed on a worker.

A manager watches whole clusters, so it may read everywhere. It may write only in the scenario's namespace, which also
keeps its garbage collector from reaching, through one scenario's link, what another has cut off.
"""

from abeyance.history import Obj
from abeyance.judge.job_kind import job_kinds
from abeyance.kube import Ref
from abeyance.scenario.cluster import Cluster

_RBAC = "rbac.authorization.k8s.io"
_ACCOUNT = "multikueue"


def grant_access(worker: Cluster) -> str:
    """Make a ServiceAccount for the manager, and return its token."""
    worker.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": _ACCOUNT}})
    dispatched = _dispatched(worker)
    reads = [_rule(group, kinds, "list", "watch") for group, kinds in dispatched.items()]
    # Releases after v0.17 also watch a worker's queues.
    _grant(worker, "ClusterRole", [*reads, _rule("kueue.x-k8s.io", ["clusterqueues", "localqueues"], "list", "watch")])
    writes = [_rule(group, kinds, "get", "create", "delete") for group, kinds in dispatched.items()]
    _grant(worker, "Role", [*writes, _rule("kueue.x-k8s.io", ["workloads", "workloads/status"], "update", "patch")])
    return worker.kube.token(worker.namespace, _ACCOUNT)


def _dispatched(worker: Cluster) -> dict[str, list[str]]:
    """By API group, the resources of Workloads and of those kinds of job that are installed."""
    kinds = {"Workload", *(name for name, each in job_kinds().items() if each.multikueue)}
    found: dict[str, list[str]] = {}
    for each in (it for it in worker.session.recorder.watched if it.kind in kinds):
        resource = worker.kube.path(Ref(each.api_version, each.kind)).rpartition("/")[2]
        found.setdefault(each.api_version.rpartition("/")[0], []).append(resource)
    return found


def _rule(group: str, resources: list[str], *verbs: str) -> Obj:
    return {"apiGroups": [group], "resources": resources, "verbs": list(verbs)}


def _grant(worker: Cluster, kind: str, rules: list[Obj]) -> None:
    common = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": _ACCOUNT}}
    role = worker.create({**common, "kind": kind, "rules": rules})
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": role.name},
        "subjects": [{"kind": "ServiceAccount", "name": _ACCOUNT, "namespace": worker.namespace}],
    }
    worker.create({**common, "kind": f"{kind}Binding", **binding})
