"""Jobs that want the same quota: who is preempted, and who goes first."""

from collections.abc import Generator

from abeyance.systems.kueue.exploring.moves import preemption
from abeyance.systems.kueue.exploring.quotas import Member, Share
from abeyance.systems.kueue.exploring.site import Site, Work
from abeyance.systems.kueue.exploring.sketch import KNOWN, TICK, Plot


def _occupy(site: Site, jobs: list[tuple[Member, int, int]]) -> Generator[float, None, None]:
    """Those of one priority are admitted in different seconds, so that one is the newest."""
    seen: list[int] = []
    for queue, units, priority in jobs:
        if priority in seen:
            yield TICK
            seen.clear()
        site.submit(queue, units, priority)
        seen.append(priority)
    yield 0


def _afterwards(site: Site, preemptor: Work) -> Plot:
    """The victims come back."""
    yield 0
    if site.chance(0.6):
        site.end(preemptor)


def in_queue(site: Site) -> Plot:
    """A full queue, and a job that needs some of its holders to go, or more than may."""
    site.uses("preempt-in-queue")
    sizes, priorities = site.pick(
        [
            ([1, 1, 1], [0, 0, 0]),  # Age alone decides.
            ([1, 1], [0, 0]),
            ([1, 1, 1], site.some([-1, 0, 1], 3, 3)),
            ([1, 2], [0, 1]),  # The first candidate is too small to matter.
            ([1, 1, 3], [-1, 0, 1]),
            ([site.between(1, 2) for _ in range(3)], [site.between(0, 3) for _ in range(3)]),
        ]
    )
    policy = site.pick(["LowerPriority"] * 4 + ["LowerOrNewerEqualPriority"] * 2 + ["Never"])
    queue = site.queue(sum(sizes), preemption={"withinClusterQueue": policy})
    yield from _occupy(site, [(queue, *each) for each in zip(sizes, priorities, strict=True)])
    wanted = site.pick([max(sizes), max(sizes), site.between(1, sum(sizes))])
    yield from _afterwards(site, site.submit(queue, wanted, site.pick([2, 2, 2, max(priorities)])))


def by_age(site: Site) -> Plot:
    """An older job, which did not fit, meets a newer one of its own priority."""
    site.uses("preempt-in-queue")
    policy = site.pick(["LowerOrNewerEqualPriority"] * 3 + ["LowerPriority"])
    queue = site.queue(2, preemption={"withinClusterQueue": policy}, queueingStrategy="BestEffortFIFO")
    first = site.submit(queue, 1, 1)
    yield 0
    site.submit(queue, 2)
    yield TICK
    site.submit(queue, 1)
    yield 0
    site.end(first)


def reclaim(site: Site) -> Plot:
    """A queue wants back what it has lent, beside a queue that borrows nothing."""
    site.uses("cohorts", "reclaim")
    homes = [root := site.name("cohort")] * 3
    if site.chance(0.35):
        site.uses("cohort-tree")
        branches = [site.install(site.member("Cohort", site.between(0, 1) * index, root)).name for index in range(2)]
        homes = [branches[0], site.pick([root, *branches]), site.pick([root, *branches])]
        yield KNOWN
    policy, lent = preemption(site), site.between(2, 3)
    if policy["reclaimWithinCohort"] == "Never" and site.chance(0.7):
        policy["reclaimWithinCohort"] = "Any"
    owner = site.queue(lent, homes[0], preemption=policy)
    guest = site.queue(kept := site.between(0, 1), homes[1])
    jobs = [(guest, 1, site.between(0, 2)) for _ in range(lent + kept)]
    if site.chance():
        jobs[-1] = (owner, 1, -1)
    if site.chance(0.6):
        jobs.append((site.queue(1, homes[2]), 1, -2))
    yield from _occupy(site, jobs)
    wanted = site.pick([1, 1, lent - 1, lent, lent + 1])
    yield from _afterwards(site, site.submit(owner, wanted, site.between(1, 3)))


def while_borrowing(site: Site) -> Plot:
    """A job must borrow, and borrowers of priorities about the threshold are in its way."""
    site.uses("cohorts", "preempt-while-borrowing")
    site.queue(2, cohort := site.name("cohort"))
    rule = site.pick(
        [{"policy": "Never"}, *({"policy": "LowerPriority", "maxPriorityThreshold": n} for n in (0, 1, 1))]
    )
    rule = {"policy": "LowerPriority"} if site.chance(0.2) else rule
    policy = {"reclaimWithinCohort": site.pick(["Any", "LowerPriority"]), "borrowWithinCohort": rule}
    mine = site.queue(Share(own := site.between(0, 1), site.pick([None, 1, 2])), cohort, preemption=policy)
    other = site.queue(0, cohort)
    yield from _occupy(site, [(other, 1, each) for each in site.some([0, 1, 2, 3], 2 + own, 2 + own)])
    yield from _afterwards(site, site.submit(mine, own + site.between(1, 2), site.between(1, 3)))


def shares(site: Site) -> Plot:
    """Queues that may each preempt the others divide a cohort's quota."""
    site.uses("cohorts", "reclaim")
    cohort = site.install(site.member("Cohort", size := site.between(2, 3))).name
    policy = {"reclaimWithinCohort": "Any", "withinClusterQueue": site.pick(["Never", "LowerPriority"])}
    first, *others = (site.queue(0, cohort, preemption=policy) for _ in range(site.between(2, 3)))
    yield from _occupy(site, [(first, 1, each) for each in range(size)])
    for _ in range(site.between(2, 3)):
        site.submit(site.pick(others), site.pick([1, 1, 2]), site.between(0, 1))
        yield 0


def in_line(site: Site) -> Plot:
    """Several wait in one queue, and quota for one comes free."""
    strategy = site.pick(["StrictFIFO", "BestEffortFIFO"])
    site.uses("order", *(["strict-fifo"] if strategy == "StrictFIFO" else []))
    queue = site.queue(2, queueingStrategy=strategy)
    holder = site.submit(queue, site.between(1, 2))
    yield 0
    site.submit(queue, 2, priority := site.between(0, 1))
    yield TICK
    for _ in range(site.between(1, 2)):
        site.submit(queue, site.between(1, 2), site.pick([priority, priority, 0, 2]))
    yield 2 * TICK
    site.end(holder)


def across_queues(site: Site) -> Plot:
    """The heads of two queues wait for the same quota, which one of them may own."""
    site.uses("order", "cohorts")
    cohort = site.install(site.member("Cohort", 1 - (owned := site.between(0, 1)))).name
    holder = site.submit(site.queue(0, cohort), 1, shape="")
    yield 0
    for nominal, priority in site.some([(owned, 1), (0, site.pick([0, 2]))], 2, 2):
        site.submit(site.queue(nominal, cohort), 1, priority)
        yield 0
    yield 2 * TICK
    site.end(holder, site.pick(["finish", "delete"]))
