"""Kueue's witness for open obligations.

Many of its bugs are a lost wake-up, which the witness must not repair. Kueue looks at a queue's waiting work again when
that queue, its cohort or its Workloads change, and at every queue's when a node or a flavor with a topology does. So
this witness has a plain flavor and a queue in no cohort, and is never admitted: it has no pod, and touches no node.
"""

from collections.abc import Callable, Iterator
from functools import partial

from abeyance.environments.system import Errand
from abeyance.history import Obj, condition, dig
from abeyance.kube import Ref
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.scenario.jobs import job, pod_template
from abeyance.systems.kueue.scenario.queues import cluster_queue, kueue_object, resource_groups

#: No configuration excludes or transforms it.
_RESOURCE = "abeyance.dev/witness"
_REFUSALS = 4


def turned_down(errand: Errand) -> Iterator[Callable[[], bool]]:
    """A job is refused, and again after each rise of its quota, which is the way that waiting work takes too."""
    name, asked = errand.name, {_RESOURCE: str(_REFUSALS)}
    errand.create(kueue_object("ResourceFlavor"))
    queue = errand.create(cluster_queue({name: {_RESOURCE: 0}}))
    local = errand.create(kueue_object("LocalQueue", clusterQueue=name))
    template = pod_template(resources={"requests": asked, "limits": asked})
    if _takes_jobs(errand.cluster.components["kueue"].config):
        errand.create(job(name, template=template, spec={"suspend": True}))
    else:
        errand.create(kueue_object("Workload", queueName=name, podSets=[{"name": "main", "template": template}]))
    heard: set[str] = set()

    def refused_anew() -> bool:
        workloads = errand.kube.list(Ref(API, "Workload", namespace=name))[0]
        messages = {dig(condition(each, "QuotaReserved"), "message", default="") for each in workloads}
        news = {each for each in messages if _RESOURCE in each} - heard
        heard.update(news)
        return bool(news)

    yield refused_anew
    for quota in range(1, _REFUSALS):
        errand.kube.patch(queue, {"spec": {"resourceGroups": resource_groups({name: {_RESOURCE: quota}})}})
        yield refused_anew
    # Each kind of queue has a controller of its own, which writes its status.
    for ref in (local, queue):
        errand.kube.patch(ref, {"spec": {"stopPolicy": "Hold"}})
        yield partial(_acknowledged, errand, ref)


def _acknowledged(errand: Errand, queue: Ref) -> bool:
    obj = errand.kube.get(queue)
    return bool(dig(condition(obj, "Active"), "observedGeneration") == obj["metadata"]["generation"])


def _takes_jobs(config: Obj) -> bool:
    """Whether Kueue manages a Job in a new namespace. A Job is the better witness: it passes one more controller."""
    selector = config.get("managedJobsNamespaceSelector") or {}
    demands = any(each["operator"] in ("In", "Exists") for each in selector.get("matchExpressions") or ())
    enabled = "batch/job" in dig(config, "integrations", "frameworks", default=())
    return enabled and not demands and not selector.get("matchLabels")
