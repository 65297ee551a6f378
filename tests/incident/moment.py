"""Building what `kubectl get` would have saved of a cluster."""

import json

from abeyance.systems.kueue.incident.account import account
from abeyance.systems.kueue.saved import Item, Saved

API = "kueue.x-k8s.io/v1beta2"
OLD, RECENT, NOW = "2030-01-01T10:00:00Z", "2030-01-01T10:59:30Z", "2030-01-01T11:00:00Z"
NO_QUOTA = "couldn't assign flavors to pod set main: insufficient unused quota"


def stored(api, kind, name, namespace=None, *, at=OLD, labels=None, owner=None, status=None, **spec):
    metadata = {"name": name, "uid": f"{kind}-{name}", "resourceVersion": "1", "creationTimestamp": OLD}
    metadata |= {"namespace": namespace, "labels": labels or {}, "managedFields": [{"time": at}]}
    if owner:
        metadata["ownerReferences"] = [{"kind": "Job", "name": owner, "uid": f"Job-{owner}"}]
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec, "status": status or {}}


def conditions(*true, **false):
    """`false` gives the message of each."""
    listed = [{"type": each, "status": "True"} for each in true]
    listed += [{"type": each, "status": "False", "message": false[each]} for each in false]
    return {"conditions": [each | {"lastTransitionTime": OLD} for each in listed]}


def queue(name="main", cpu=4, *, flavor="plain", holds=0, quota=None, active=True, **spec):
    resources = [{"name": "cpu", "nominalQuota": cpu, **(quota or {})}]
    groups = [{"coveredResources": ["cpu"], "flavors": [{"name": flavor, "resources": resources}]}]
    status = (conditions("Active") if active else conditions(Active="")) | {"reservingWorkloads": holds}
    return stored(
        API, "ClusterQueue", name, status=status, **{"namespaceSelector": {}, "resourceGroups": groups} | spec
    )


def local(name="main", target="main", namespace="team"):
    return stored(API, "LocalQueue", name, namespace, clusterQueue=target)


def flavor(name="plain", **spec):
    return stored(API, "ResourceFlavor", name, **spec)


def node(name="n1", cpu=8, labels=None, **spec):
    status = conditions("Ready") | {"allocatable": {"cpu": cpu, "pods": 9}}
    return stored("v1", "Node", name, labels=labels or {"pool": "general"}, status=status, **spec)


def settings(**fields):
    config = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", **fields}
    return stored("v1", "ConfigMap", "kueue", "kueue-system") | {
        "data": {"controller_manager_config.yaml": json.dumps(config)}
    }


def _spec(cpu, **more):
    return {"containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}], **more}


def job(name, *, to="main", suspend=True, labels=None, pod=None, **more):
    labels = ({"kueue.x-k8s.io/queue-name": to} if to else {}) | (labels or {})
    template = {"spec": _spec(1, **pod or {})}
    return stored("batch/v1", "Job", name, "team", labels=labels, suspend=suspend, template=template, **more)


def workload(name, cpu, *, to="main", pod=None, **more):
    pod_sets = [{"name": "main", "count": 1, "template": {"spec": _spec(cpu, **pod or {})}}]
    return stored(API, "Workload", f"job-{name}", "team", owner=name, queueName=to, podSets=pod_sets, **more)


def pending(name, cpu=1, *, to="main", said=NO_QUOTA, **more):
    return [job(name, to=to), workload(name, cpu, to=to, status=conditions(QuotaReserved=said), **more)]


def admitted(name, cpu=4, *, to="main", on="n1", pod=None):
    """The job, its Workload and its pod."""
    assignment = {"name": "main", "count": 1, "flavors": {"cpu": "plain"}, "resourceUsage": {"cpu": cpu}}
    status = conditions("QuotaReserved", "Admitted")
    status["admission"] = {"clusterQueue": to, "podSetAssignments": [assignment]}
    phase, spec = {"phase": "Running" if on else "Pending"}, _spec(cpu, nodeName=on, **pod or {})
    return [
        job(name, to=to, suspend=False),
        workload(name, cpu, to=to, status=status),
        stored("v1", "Pod", f"{name}-0", "team", owner=name, status=phase, **spec),
    ]


def cluster(*objects, without=()):
    """A whole dump of a sound cluster. Each of `objects` replaces the one of its kind and name."""
    lease = stored("coordination.k8s.io/v1", "Lease", "n1", "kube-node-lease", at=NOW)
    base = [lease, queue(), local(), flavor(), node(), stored("v1", "Namespace", "team"), settings()]
    named = {(each["kind"], each["metadata"]["name"]): each for each in (*base, *objects)}
    return [each for each in named.values() if each["kind"] not in without]


def saved(objects):
    return Saved(Item(each, lambda *_: "") for each in objects)


def told(objects):
    inspection = account(saved(objects))
    return inspection.status, "\n".join(inspection.lines)
