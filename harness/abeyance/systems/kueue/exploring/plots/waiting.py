"""A job waits for one reason, and one change takes that away. Nothing else is touched, so a lost wake-up shows.

Each has two waits, so that several release their jobs together.
"""

from collections.abc import Generator
from typing import Any

from abeyance.systems.kueue.exploring import needs
from abeyance.systems.kueue.exploring.moves import STOPS, label
from abeyance.systems.kueue.exploring.quotas import UNIT, Member, Share
from abeyance.systems.kueue.exploring.site import Site, Work
from abeyance.systems.kueue.exploring.sketch import TICK, Plot
from abeyance.systems.kueue.scenario.queues import kueue_object


def blocked(site: Site, queue: Member, units: int, priority: int = 0, **options: Any) -> Generator[float, None, Work]:
    yield 0
    work = site.submit(queue, units, priority, **options)
    yield TICK
    return work


def holder_ends(site: Site) -> Plot:
    queue = site.queue(size := site.between(1, 3))
    holder = site.submit(queue, held := site.between(1, size))
    yield from blocked(site, queue, site.pick([size, size - held + 1]))
    site.end(holder)


def pod_succeeds(site: Site) -> Plot:
    site.uses("end-one-pod")
    queue = site.queue(size := site.between(2, 3))
    holder = site.submit(queue, size, pods=size, shape=site.pick(["parallel", "indexed", "pod-group"]))
    yield from blocked(site, queue, 1)
    site.do("finish", holder.target, pods=1)


def quota_rises(site: Site) -> Plot:
    site.uses("edit-quota")
    queue = site.queue(size := site.between(0, 2))
    yield from blocked(site, queue, size + 1)
    if site.chance():
        queue.share.nominal += 1
    else:
        queue.shares[site.flavor()] = Share(size + 1)
    site.update(queue)


def stop_ends(site: Site) -> Plot:
    site.uses("stop")
    queue = site.queue(2)
    site.submit(queue, 1)
    yield 0
    site.edit(target := f"{site.pick(['ClusterQueue', 'LocalQueue'])}/{queue.name}", stopPolicy=site.pick(STOPS))
    site.rest()
    site.submit(queue, 1)
    yield TICK
    site.edit(target, stopPolicy="None")


def object_comes(site: Site) -> Plot:
    site.uses("late-object")
    queue = site.member("ClusterQueue", {(flavor := site.name("flavor")): Share(1)})
    site.members.append(queue)
    late, *early = site.some([kueue_object("ResourceFlavor", flavor), *site.manifests(queue)], 3, 3)
    for manifest in early:
        site.have(manifest)
    yield from blocked(site, queue, 1)
    site.do("create", late)


def check_wakes(site: Site) -> Plot:
    site.uses("checks")
    check = site.check(active=False)
    queue = site.queue(1, admissionChecksStrategy={"admissionChecks": [{"name": check}]})
    yield from blocked(site, queue, 1)
    if site.chance():
        site.activate(check)
    else:
        site.edit(queue.target, admissionChecksStrategy=None)


def namespace_matches(site: Site) -> Plot:
    site.uses("namespace-selector")
    team = {f"abeyance.dev/{site.name('team')}": "yes"}
    queue = site.queue(1, namespaceSelector={"matchLabels": team})
    yield from blocked(site, queue, 1)
    if site.chance(0.7):
        site.do("create", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": team}})
    else:
        site.edit(queue.target, namespaceSelector={"matchLabels": None})


def job_moves(site: Site) -> Plot:
    site.uses("change-queue")
    full, free = site.queue(0), site.queue(1)
    work = yield from blocked(site, full, 1, shape="")
    label(site, work, "queue-name", free.name)
    work.queue = free.name


def job_shrinks(site: Site) -> Plot:
    site.uses("resize")
    queue = site.queue(size := site.between(1, 2))
    work = yield from blocked(site, queue, size + 1, pods=size + 1, shape="")
    site.edit(work.target, parallelism=size)


def job_is_reactivated(site: Site) -> Plot:
    work = site.submit(queue := site.queue(site.between(0, 1)), 1, shape="")
    yield 0
    site.set_active(work, False)
    site.rest()
    queue.share.nominal = 1
    site.update(queue)
    yield TICK
    site.set_active(work, True)


def preemption_opens(site: Site) -> Plot:
    site.uses("preempt-in-queue")
    policy, by_policy = {"withinClusterQueue": "LowerPriority"}, site.chance(0.3)
    queue = site.queue(1, preemption=None if by_policy else policy)
    site.submit(queue, 1, 2)
    work = yield from blocked(site, queue, 1, 3 if by_policy else 1, shape="")
    site.uses("edit-policy" if by_policy else "edit-priority")
    if by_policy:
        site.edit(queue.target, preemption=policy)
    else:
        label(site, work, "priority-class", site.priority(3))


def head_gives_way(site: Site) -> Plot:
    site.uses("strict-fifo")
    queue = site.queue(1, queueingStrategy="StrictFIFO")
    head = site.submit(queue, 2, 1)
    yield from blocked(site, queue, 1)
    if site.chance(0.3):
        site.edit(queue.target, queueingStrategy="BestEffortFIFO")
    else:
        site.end(head, site.pick(["delete", "deactivate"]))


def cycle_is_broken(site: Site) -> Plot:
    site.uses("cohorts", "cohort-tree", "edit-cohort")
    one, other = site.member("Cohort", 1), site.member("Cohort", 0)
    one.parent, other.parent = other.name, one.name
    queue = site.queue(0, site.install(other).name)
    site.install(one)
    yield from blocked(site, queue, 1)
    one.parent = ""
    site.update(one)


def overhead_falls(site: Site) -> Plot:
    site.uses("overhead")
    site.have(needs.runtime_class(name := site.name("runtime"), site.amount(2)))
    yield from blocked(site, site.queue(2), 1, shape="", way="", runtimeClassName=name)
    site.do("patch", f"RuntimeClass/{name}", {"overhead": {"podFixed": site.amount(1)}})


def limit_range_yields(site: Site) -> Plot:
    """A LimitRange bears on the whole namespace, so this plays by itself."""
    site.uses("limit-range")
    small = {site.resource: needs.quantity(site.resource, UNIT // 2)}
    rule = site.pick([{"max": site.amount(1)}, {"min": site.amount(3), "defaultRequest": site.amount(3)}])
    site.have(needs.limit_range("bounds", **rule))
    yield from blocked(site, site.queue(4), 2, shape="", way="limits-above")
    if site.chance():
        site.do("delete", "LimitRange/bounds")
    else:
        site.edit("LimitRange/bounds", limits=[{"type": "Container", "min": small}])


CASES = (
    *(holder_ends, holder_ends, pod_succeeds, quota_rises, stop_ends, object_comes, check_wakes, namespace_matches),
    *(job_moves, job_shrinks, job_is_reactivated, preemption_opens, head_gives_way, cycle_is_broken, overhead_falls),
)
