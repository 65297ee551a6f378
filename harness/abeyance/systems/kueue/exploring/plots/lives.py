"""One job's life: its pods end, are replaced or never get ready; it grows, shrinks and is checked."""

import copy

from abeyance.judge.job_kind import JobKind
from abeyance.systems.kueue.exploring.quotas import UNIT, Share
from abeyance.systems.kueue.exploring.site import PREFIX, Site
from abeyance.systems.kueue.exploring.sketch import TICK, Plot

#: Seconds of `waitForPodsReady`.
READY_TIMEOUT = 4


def completions(site: Site) -> Plot:
    """Pods succeed one by one, with more to run or not, while others wait for their quota."""
    site.uses("completions", "end-one-pod")
    pods, more = site.between(2, 3), site.pick([0, 1, 1, 2])
    queue = site.queue(pods, preemption={"withinClusterQueue": "LowerPriority"})
    work = site.submit(queue, pods, pods=pods, shape=site.pick(["", "indexed"]), spec={"completions": pods + more})
    yield 0
    site.submit(queue, 1)
    for _ in range(site.between(2, pods + more)):
        site.do("finish", work.target, pods=1)
        yield 0
    if site.chance(0.4):
        site.set_active(work, False)
        yield 0
        site.set_active(work, True)


def partial(site: Site) -> Plot:
    """A job that can do with fewer pods, on quota for about its minimum; then it is stopped and has more."""
    site.uses("partial-admission")
    pods = site.between(3, 4)
    least = site.between(1, pods - 1)
    queue = site.queue(site.between(least - 1, pods - 1))
    work = site.submit(queue, pods, pods=pods, shape="", marks={PREFIX + "job-min-parallelism": str(least)})
    yield 0
    site.set_active(work, False)
    queue.share.nominal += 1
    site.update(queue)
    yield 0
    site.set_active(work, True)
    yield 0
    site.do("finish", work.target, pods=1)


def pod_group(site: Site) -> Plot:
    """A group's pods fail, succeed, are deleted or preempted, and others come in their place or on top."""
    site.uses("pod-group", "end-one-pod")
    pods = site.between(2, 3)
    queue = site.queue(pods, preemption={"withinClusterQueue": "LowerPriority"})
    marks = {PREFIX + "retriable-in-group": "false"} if site.chance(0.25) else {}
    group = site.submit(queue, pods, pods=pods, shape="pod-group", annotations=marks)
    live = list(group.targets)

    def another() -> None:
        manifest = copy.deepcopy(group.manifests[0])
        manifest["metadata"]["name"] = name = site.name("replacement")
        site.do("create", manifest)
        live.append(f"Pod/{name}")

    yield 0
    if site.chance(0.3):
        site.uses("preempt-in-queue")
        preemptor = site.submit(queue, 1, 1, shape="")
        yield 0
        site.end(preemptor)
        yield TICK
        live.clear()
        for _ in range(pods):
            another()
        yield 0
    else:
        site.submit(queue, 1, shape="")
    for _ in range(site.between(1, 3)):
        if live and (how := site.pick(["finish", "finish", "fail", "delete", ""])):
            site.do(how, live.pop(site.random.randrange(len(live))))
            yield 0
        if not live or how != "finish":
            another()
            yield 0
    for target in live if site.chance(0.7) else ():
        site.do("finish", target)


def checked(site: Site) -> Plot:
    """Admission checks, for some flavors or all, answer in any order and change their minds."""
    site.uses("checks")
    flavors = [site.plain_flavor, site.flavor()]
    rules = [
        {"name": site.check()} | ({"onFlavors": [site.pick(flavors)]} if site.chance(0.3) else {})
        for _ in range(site.between(1, 2))
    ]
    queue = site.queue({each: Share(1) for each in flavors}, admissionChecksStrategy={"admissionChecks": rules})
    jobs = [site.submit(queue, 1) for _ in range(site.between(1, 3))]
    yield 0
    for rule in site.some(rules, 1, 2):
        for work in jobs:
            site.do("answer", work.target, "Ready", check=rule["name"])
        yield 0
    for _ in range(site.between(1, 2)):
        if site.chance(0.25):
            site.edit(queue.target, admissionChecksStrategy={"admissionChecks": rules[1:]} if rules[1:] else None)
        else:
            site.do("answer", site.pick(jobs).target, site.pick(["Retry", "Retry", "Rejected", "Ready"]))
        yield 0


def unready(site: Site) -> Plot:
    """A job's pods are not ready in time, and another waits for its quota."""
    site.uses("pods-ready")
    queue = site.queue(1)
    work = site.submit(queue, 1, shape=site.pick(["", "parallel"]), ready=(at_first := site.chance(0.3)))
    yield 0
    site.submit(queue, 1)
    if at_first:
        site.do("ready", work.target, ready=False)
    yield READY_TIMEOUT + TICK
    site.end(site.jobs[-1])
    yield 2 * TICK


def elastic(site: Site) -> Plot:
    """A running job grows to its queue's quota and past it, shrinks, and ends."""
    site.uses("elastic", "resize")
    pods = site.between(2, 4)
    queue = site.queue(4)
    spec = {"completions": site.pick([pods, 8])}
    work = site.submit(queue, pods, pods=pods, shape="", marks={PREFIX + "elastic-job": "true"}, spec=spec)
    yield 0
    if site.chance():
        site.do("finish", work.target, pods=pods - 1)
        yield 0
    for _ in range(site.between(1, 2)):
        site.edit(work.target, parallelism=(pods := site.pick([each for each in range(1, 6) if each != pods])))
        yield 0
    site.do("finish", work.target)
    yield 2 * TICK


def unqueued(site: Site, kind: JobKind) -> Plot:
    """Jobs of a kind that Kueue does not queue are resumed, suspended and ended by their owner."""
    site.uses(kind.kind)
    targets = []
    for _ in range(site.between(1, 2)):
        site.do("create", site.built(kind, site.template(UNIT), name := site.name("job"), None, {}))
        targets.append(f"{kind.kind}/{name}")
    for target in targets:
        for turn in range(site.between(1, 4)):
            site.do("patch", target, kind.suspension(bool(turn % 2)))
            if site.chance(0.7):
                yield 0
        site.uses(how := site.pick(["finish", "fail", "delete"]))
        site.do(how, target)
