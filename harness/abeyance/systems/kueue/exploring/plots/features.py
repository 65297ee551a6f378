"""Work under optional features: it grows, waits for an autoscaler, or takes turns by usage."""

from dataclasses import replace

from abeyance.history import Obj
from abeyance.systems.kueue.exploring.quotas import UNIT, Share
from abeyance.systems.kueue.exploring.site import PREFIX, Site
from abeyance.systems.kueue.exploring.sketch import TICK, Plot
from abeyance.systems.kueue.scenario.autoscaler import provisioning_check, provisioning_config
from abeyance.systems.kueue.scenario.queues import kueue_object

#: So that a few seconds of work make a history.
SAMPLING = {"usageHalfLifeTime": "4s", "usageSamplingInterval": "1s"}
_PREEMPTS = {"withinClusterQueue": "LowerPriority"}


def crowded_growth(site: Site) -> Plot:
    """An elastic job grows into a full flavor, past a neighbour or over it, and is itself stopped or preempted."""
    site.uses("elastic", "resize")
    flavors = [site.plain_flavor, *([site.flavor()] if site.chance(0.4) else [])]
    queue = site.queue({each: Share(3) for each in flavors}, preemption=_PREEMPTS if site.chance() else None)
    work = site.submit(queue, 1, 1, shape="", marks={PREFIX + "elastic-job": "true"}, spec={"completions": 8})
    neighbour = site.submit(queue, site.between(1, 2), site.pick([0, 2]), shape="")
    yield 0
    for _ in range(site.between(2, 3)):
        site.edit(work.target, parallelism=site.between(1, 4))
        if site.chance(0.7):
            yield 0
    if site.chance():
        site.submit(queue, 2, 3, shape="")
        yield 0
    site.end(site.pick([neighbour, site.jobs[-1]]))
    yield TICK


def provisioned(site: Site) -> Plot:
    """An autoscaler provides for jobs, fails them, lets a booking run out or takes its nodes back."""
    site.uses("provisioning", "checks")
    retries = {"backoffLimitCount": site.between(0, 2), "backoffBaseSeconds": 1, "backoffMaxSeconds": 1}
    managed = site.pick([None, None, [site.resource], ["example.com/other"]])
    merging = site.pick([None, "IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements"])
    config, check = site.name("config"), site.name("check")
    site.have(provisioning_config(config, retryStrategy=retries, managedResources=managed, podSetMergePolicy=merging))
    site.have(provisioning_check(config, check))
    queue = site.queue(3, admissionChecksStrategy={"admissionChecks": [{"name": check}]}, preemption=_PREEMPTS)
    jobs = [site.submit(queue, site.between(1, 2), rank) for rank in range(site.between(1, 2))]
    if site.chance(0.3):
        jobs.append(site.workload(queue, [(1, UNIT // 2), (site.between(1, 2), UNIT // 2)]))
    yield 0
    for _ in range(site.between(2, 4)):
        answer = site.pick(["Provisioned"] * 3 + ["Failed", "Failed", "BookingExpired", "CapacityRevoked", ""])
        if answer:
            site.do("provision", site.pick(jobs).target, answer)
        else:
            site.edit(f"ProvisioningRequestConfig/{config}", parameters={"Edition": site.name("edition")})
        yield 2 * TICK if answer in ("Failed", "BookingExpired") else 0


def turns(site: Site) -> Plot:
    """LocalQueues of any weight share a ClusterQueue by usage. Some hold its quota for a while, and all have more."""
    site.uses("usage-order")
    queue = site.queue(site.between(1, 2), admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})
    users = [queue]
    for _ in range(site.between(1, 2)):
        weight: Obj = site.pick([{}, {"fairSharing": {"weight": site.pick([2, 10])}}])
        site.have(kueue_object("LocalQueue", name := site.name("team"), clusterQueue=queue.name, **weight))
        users.append(replace(queue, name=name))
    holders = [site.submit(site.pick(users), 1, shape="") for _ in range(queue.share.nominal)]
    yield 0
    for user in site.some(users, 2, 3):
        site.submit(user, 1, site.pick([0, 1]))
    for holder in holders:
        yield 3 * TICK
        site.end(holder)
    yield TICK
