"""What anyone might do next to the queues and jobs that a plot has left. No move is aimed."""

from collections.abc import Callable

from abeyance.history import Obj
from abeyance.judge.job_kind import JobKind
from abeyance.systems.kueue.exploring.site import PREFIX, Site, Work, of_workload

STOPS = ("Hold", "HoldAndDrain")


def preemption(site: Site) -> Obj:
    """Any valid policy."""
    within = site.pick(["Never", "LowerPriority", "LowerPriority", "LowerOrNewerEqualPriority"])
    policy: Obj = {"withinClusterQueue": within, "reclaimWithinCohort": site.pick(["Never", "LowerPriority", "Any"])}
    borrows = policy["reclaimWithinCohort"] != "Never" and site.chance(0.3)
    return policy | {"borrowWithinCohort": {"policy": "LowerPriority" if borrows else "Never"}}


def label(site: Site, work: Work, key: str, value: str) -> None:
    for target in work.targets:
        site.do("patch", target, {"metadata": {"labels": {PREFIX + key: value}}})


def _submit(site: Site) -> None:
    site.submit(site.pick(site.queues), site.between(1, 3), site.pick([0, 0, 1, 2]))


def _end(site: Site) -> None:
    site.end(site.pick(site.jobs))


def _one_pod(site: Site) -> None:
    work = site.pick(site.jobs)
    if work.pods:
        exits = ["finish", "finish", "fail"] if work.finishes else []
        site.tell(site.pick([*exits, "delete_pods"]), site.pick(work.targets), pods=1)


def _deactivate(site: Site) -> None:
    site.set_active(work := site.pick(site.jobs), False)
    _maybe_rest(site)
    site.set_active(work, True)


def _delete_workload(site: Site) -> None:
    work = site.pick(site.jobs)
    site.do("delete", work.target, **of_workload(work))


def _stop(site: Site) -> None:
    target = f"{site.pick(['ClusterQueue', 'LocalQueue'])}/{site.pick(site.queues).name}"
    site.edit(target, stopPolicy=site.pick(STOPS))
    _maybe_rest(site)
    _submit(site)
    _maybe_rest(site)
    site.edit(target, stopPolicy="None")


def _quota(site: Site) -> None:
    member = site.pick(site.members)
    share = site.pick(list(member.shares.values()))
    share.nominal = max(0, share.nominal + site.pick([-1, 1, 2]))
    site.update(member)


def _policy(site: Site) -> None:
    strategy = site.pick(["StrictFIFO", "BestEffortFIFO"])
    site.edit(site.pick(site.queues).target, preemption=preemption(site), queueingStrategy=strategy)


def _priority(site: Site) -> None:
    # A job that runs may change its class, but not gain one.
    classed = [
        each for each in site.jobs if PREFIX + "priority-class" in each.manifests[0]["metadata"].get("labels", ())
    ]
    label(site, site.pick(classed or site.jobs), "priority-class", site.priority(site.between(1, 3)))


def _resize(site: Site) -> None:
    if jobs := [each for each in site.jobs if each.kind == "Job"]:
        work = site.pick(jobs)
        site.edit(work.target, parallelism=max(1, work.pods + site.pick([-1, 1])))


def _scale(site: Site) -> None:
    replicas = site.between(0, 3)
    _patch_one(site, "scale", lambda kind: kind.scaling(replicas))


def _roll_out(site: Site) -> None:
    revision = site.name("revision")
    _patch_one(site, "roll-out", lambda kind: kind.rollout(revision))


def _patch_one(site: Site, feature: str, patch: Callable[[JobKind], Obj | None]) -> None:
    patches = {kind.kind: body for kind in site.kinds if (body := patch(kind))}
    if jobs := [each for each in site.jobs if each.kind in patches]:
        site.uses(feature)
        work = site.pick(jobs)
        site.do("patch", work.target, patches[work.kind])


def _recreate(site: Site) -> None:
    work = site.pick(site.jobs)
    site.end(work, "delete")
    site.rest()
    site.send(work)


def _delete_queue(site: Site) -> None:
    queue = site.pick(site.queues)
    kind = site.pick(["LocalQueue", "LocalQueue", "ClusterQueue", "ResourceFlavor"])
    if kind == "ResourceFlavor":
        site.do("delete", f"{kind}/{next(iter(queue.shares))}")
        return
    if kind == "ClusterQueue":
        for work in (each for each in site.jobs if each.queue == queue.name):
            site.end(work, "delete")
    site.do("delete", f"{kind}/{queue.name}")
    site.rest()
    for manifest in site.manifests(queue):
        site.do("create", manifest)


def _hold(site: Site) -> None:
    write = site.pick([("unsuspending", "Job"), ("updating_status", "Workload"), ("creating", "Workload")])
    site.do("hold", *write)
    site.submit(site.pick(site.queues), 1, site.pick([0, 3]), shape="")
    site.pick([_end, _quota, _delete_workload])(site)
    site.do("release", *write)


def _restart(site: Site) -> None:
    site.pick([_submit, _end, _quota])(site)
    site.do("restart", "kueue")


def _maybe_rest(site: Site) -> None:
    if site.chance(0.7):
        site.rest()


MOVES: dict[str, Callable[[Site], None]] = {
    "end-one-pod": _one_pod,
    "deactivate": _deactivate,
    "delete-workload": _delete_workload,
    "stop": _stop,
    "edit-quota": _quota,
    "edit-policy": _policy,
    "edit-priority": _priority,
    "resize": _resize,
    "recreate": _recreate,
    "delete-queue": _delete_queue,
    "hold": _hold,
    "restart": _restart,
}


def stir(site: Site, count: int) -> None:
    usual = [_submit, _end, *([_scale, _roll_out] if site.kinds else [])]
    for _ in range(count + bool(site.kinds) if site.jobs and site.queues else 0):
        move = site.any_of(MOVES, 0.7)
        (MOVES[move] if move else site.pick(usual))(site)
        _maybe_rest(site)
    site.rest()
