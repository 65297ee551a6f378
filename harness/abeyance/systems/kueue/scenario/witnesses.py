"""Evidence that Kueue had its chance."""

from collections.abc import Callable
from functools import partial

from abeyance.history import Obj, condition, is_true
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Journey, Witness
from abeyance.scenario.conditions import has_pod
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.kinds.workload import reserved
from abeyance.systems.kueue.scenario.conditions import has_workload, pending
from abeyance.systems.kueue.scenario.jobs import job
from abeyance.systems.kueue.scenario.queues import cluster_queue, kueue_object, resource_groups


def sentinel() -> Witness:
    """A new job in a queue of its own is turned down, gets quota, and starts a pod. It takes about 1.5 s.

    Kueue looks at waiting work again a second after something changes. A sentinel that was admitted at once would
    overtake that work, so this one goes through the same delay, behind it.
    """
    return Witness("a sentinel job has waited, been admitted and started", partial(queued_sentinel, build=job))


def queued_sentinel(cluster: Cluster, build: Callable[..., Obj]) -> Journey:
    """The way of a sentinel that `build` makes: it waits for quota in a queue of its own, gets it, and starts a pod."""
    flavor = cluster.create(kueue_object("ResourceFlavor"))
    queue = cluster.create(cluster_queue({flavor: {"cpu": 0}}))
    local = cluster.create(kueue_object("LocalQueue", clusterQueue=queue))
    traveller = cluster.create(build(local, name=f"sentinel-{local.name}", cpu="1m"))
    yield pending(traveller, "quota")
    queue.patch({"spec": {"resourceGroups": resource_groups({flavor: {"cpu": "1m"}})}})
    yield has_pod(traveller)


def declined(subject: Handle, message: str = "") -> Witness:
    """Kueue has looked at the job or Workload and left it pending, with `message` in its reason.

    Kueue does not write an unchanged decision again, so one from before the last write or wait needs a sentinel behind
    it. So does an evicted Workload, which reads as pending before the scheduler has seen it, and any decision
    made while a preemption is under way, which only the wording of a message tells from a final one.
    """
    decision = pending(subject, message)
    was_evicted = has_workload(subject, test=lambda obj: condition(obj, "Evicted"))

    def journey(cluster: Cluster) -> Journey:
        fresh = yield decision
        home = subject.cluster
        world = home.state_at(home.window.position, was_evicted.kinds)
        yielding = (each.object for each in world.all(home.name, "Workload") if is_true(each.object, "Preempted"))
        if not fresh or was_evicted.holds(world) or any(map(reserved, yielding)):
            yield from sentinel().journey(home)

    return Witness(decision.text, journey)
