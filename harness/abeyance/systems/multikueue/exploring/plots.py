"""Jobs that a manager sends to its workers."""

from collections.abc import Sequence
from typing import Any

from abeyance.history import Obj
from abeyance.systems.kueue.exploring.quotas import UNIT, Member, Share
from abeyance.systems.kueue.exploring.site import Site, Work
from abeyance.systems.kueue.exploring.sketch import TICK, Plot
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.scenario.jobs import job
from abeyance.systems.kueue.scenario.queues import kueue_object
from abeyance.systems.multikueue.kinds import CONTROLLER
from abeyance.systems.multikueue.scenario.environments import WORKER_LOST_TIMEOUT
from abeyance.systems.multikueue.scenario.fleet import FLAVOR_LABELS

WORKERS = ("worker-1", "worker-2")
_PREEMPTS = {"withinClusterQueue": "LowerPriority"}


class Manager(Site):
    """Its jobs run elsewhere."""

    def shared_queue(
        self, units: int, remote: Sequence[int], *, cuttable: bool = False, checks: Sequence[str] = ()
    ) -> Member:
        """`remote` is its quota on each worker that it has."""
        self.uses(*(["several-workers"] if len(remote) > 1 else []))
        workers, flavor = WORKERS[: len(remote)], self.flavor(nodeLabels=FLAVOR_LABELS)
        for worker in workers:
            self.do("join", worker, **({"cuttable": True} if cuttable else {}))
            self.world.append(self.steps.pop())
        self.have(kueue_object("MultiKueueConfig", "workers", clusters=list(workers)))
        parameters = {"apiGroup": API.partition("/")[0], "kind": "MultiKueueConfig", "name": "workers"}
        self.have(kueue_object("AdmissionCheck", "dispatch", controllerName=CONTROLLER, parameters=parameters))
        strategy = {"admissionChecks": [{"name": each} for each in ("dispatch", *checks)]}
        queue = self.queue({flavor: Share(units)}, preemption=_PREEMPTS, admissionChecksStrategy=strategy)
        for worker, quota in zip(workers, remote, strict=True):
            twin = Member(queue.kind, queue.name, {flavor: Share(quota)})
            for manifest in (kueue_object("ResourceFlavor", flavor), *self.manifests(twin, preemption=_PREEMPTS)):
                self.have(manifest, on=worker)
        return queue

    def priority(self, value: int) -> str:
        name = super().priority(value)
        for worker in WORKERS:
            body: Obj = {"metadata": {"name": name}, "value": value}
            self.have({"apiVersion": API, "kind": "WorkloadPriorityClass", **body}, on=worker)
        return name

    def support(self, manifest: Obj) -> None:
        for cluster in ("", *WORKERS):
            self.have(manifest, on=cluster)

    def tell(self, how: str, target: str, **options: Any) -> None:
        if all(each.finishes for each in self.jobs if target in each.targets):
            self.do("end_copy", target, code=int(how != "finish"), **options)

    def rest(self, seconds: float = 0) -> None:
        fresh = self.steps and self.steps[-1].verb not in ("rest", "sleep", "survey")
        if fresh or seconds:
            super().rest(seconds)
        if fresh:
            self.do("survey")

    def native(self, worker: str, queue: Member | None, units: int, priority: int = 0, name: str = "") -> str:
        """A job that is submitted to a worker itself."""
        labels = {"kueue.x-k8s.io/priority-class": self.priority(priority)} if priority else {}
        name = name or self.name("native")
        manifest = job(queue.name if queue else None, name=name, labels=labels, template=self.template(units * UNIT))
        self.do("create", manifest, on=worker)
        return f"Job/{name}"


def _spread(site: Manager) -> list[int]:
    return site.pick([[1], [2], [1, 1], [1, 1], [2, 1], [0, 2]])


def dispatch(site: Manager) -> Plot:
    """More jobs than the manager or the workers have room for."""
    queue = site.shared_queue(site.between(2, 3), _spread(site))
    for _ in range(site.between(2, 3)):
        site.submit(queue, site.pick([1, 1, 2]))
    yield 0
    site.end(site.jobs[0])


def worker_gains_room(site: Manager) -> Plot:
    """A job waits on every worker, until one has quota."""
    site.uses("worker-full")
    queue = site.shared_queue(1, [1, 0])
    native = site.native(WORKERS[0], queue, 1)
    yield 0
    site.submit(queue, 1)
    yield TICK
    if site.chance():
        site.do("finish", native, on=WORKERS[0])
    else:
        site.do("patch", queue.target, {"spec": site.place(queue)}, on=WORKERS[1])


def _running(site: Manager, remote: Sequence[int], **options: Any) -> tuple[Member, Work]:
    queue = site.shared_queue(1, remote, **options)
    return queue, site.submit(queue, 1)


def evicted_on_manager(site: Manager) -> Plot:
    site.uses("evict-on-manager")
    queue, _ = _running(site, _spread(site))
    yield 0
    preemptor = site.submit(queue, 1, 1)
    yield 0
    site.end(preemptor)


def evicted_on_worker(site: Manager) -> Plot:
    """The second worker, if there is one, gets its quota only once the first runs the job."""
    site.uses("evict-on-worker")
    queue, work = _running(site, remote := site.pick([[1], [1, 0], [1, 0]]))
    yield 0
    if len(remote) > 1 and site.chance(0.7):
        site.do("patch", queue.target, {"spec": site.place(queue)}, on=WORKERS[1])
    match site.pick(["preempt", "preempt", "drain", "delete"]):
        case "preempt":
            native = site.native(WORKERS[0], queue, 1, 2)
            yield TICK
            site.do("finish", native, on=WORKERS[0])
        case "drain":
            site.do("patch", queue.target, {"spec": {"stopPolicy": "HoldAndDrain"}}, on=WORKERS[0])
            yield TICK
            site.do("patch", queue.target, {"spec": {"stopPolicy": "None"}}, on=WORKERS[0])
        case _:
            site.do("delete_copy", work.target)
    yield TICK
    site.end(work)


def cut_link(site: Manager) -> Plot:
    """The link goes for a moment, or for longer than the manager waits, while things happen on either side."""
    site.uses("cut")
    queue, work = _running(site, site.pick([[1], [1, 1], [1, 0]]), cuttable=True)
    yield 0
    site.do("cut", lost := site.pick([WORKERS[0], *WORKERS]))
    if site.chance(0.4):
        site.end(work)
    elif site.chance():
        site.submit(queue, 1, 1)
    yield site.pick([TICK, TICK, WORKER_LOST_TIMEOUT + TICK])
    site.do("heal", lost)
    yield WORKER_LOST_TIMEOUT / 2 + TICK


def second_check(site: Manager) -> Plot:
    site.uses("checks")
    _, work = _running(site, _spread(site), checks=[site.check()])
    for state in ("Ready", site.pick(["Retry", "Rejected"])):
        yield 0
        site.do("answer", work.target, state, check="check-1")


def namesake(site: Manager) -> Plot:
    """A worker has a job of its own by the name of one that the manager dispatches."""
    site.uses("namesake")
    queue = site.shared_queue(1, [0, 1])
    site.native(WORKERS[0], None, 1, name="job-1")
    yield 0
    work = site.submit(queue, 1, shape="")
    yield 0
    site.end(work)
